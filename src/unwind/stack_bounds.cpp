#include "unwind/stack_bounds.h"

#include <atomic>

#include "base/bytes.h"
#include "os/address_space.h"

namespace spoor {

SPOOR_PER_THREAD constinit KnownStack known_stack{};

uintptr_t explore_stack_above(uintptr_t sp) {
  constexpr uintptr_t kPage = os::kLeastPageSize;
  constexpr uintptr_t kMaxDistance = 256 * kMiB;
  KnownStack& known = os::own_copy(known_stack);
  if (known.high == 0) {
    const uintptr_t top = align_up(os::top_of_thread_stack(), kPage);
    known.low = top;
    std::atomic_signal_fence(std::memory_order_release);
    known.high = top;
  }
  const uintptr_t page = sp & ~(kPage - 1);
  if (page <= known.gap || known.low - page > kMaxDistance) return page + kPage;
  for (uintptr_t next = page; next < known.low; next += kPage) {
    if (os::is_readable(next)) continue;
    known.gap = next;
    return next;
  }
  known.low = page;
  return known.high;
}

}  // namespace spoor
