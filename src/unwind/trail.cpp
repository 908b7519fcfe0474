#include "unwind/trail.h"

#include <algorithm>

namespace spoor {
namespace {

// Threads are dealt these in turn, and share them if there are more: freeing one when its thread
// ends would take a hook that a signal handler cannot set. Those not used cost no memory.
constinit std::array<Trail, 128> trails;
constinit std::atomic<size_t> dealt;

}  // namespace

SPOOR_PER_THREAD constinit Trail* Trail::own_ = nullptr;

Trail* Trail::acquire_another() {
  for (size_t attempt = 0; attempt < trails.size(); ++attempt) {
    Trail* const trail = &trails[dealt.fetch_add(1, std::memory_order_relaxed) % trails.size()];
    if (trail->try_lock()) return os::own_copy(own_) = trail;
  }
  return nullptr;
}

Footstep* Trail::copy_to(Footstep* place, std::span<const Footstep> steps) {
  for (const Footstep& step : steps) record(place++, step);
  return place;
}

Footstep* Trail::make_room(Footstep* end) {
  Footstep* const overflow = recording() + kMaxSteps;
  end = std::min(end, overflow);
  const auto room = static_cast<size_t>(overflow - end);
  end = copy_to(end, followed_.first(std::min(followed_.size(), room)));
  followed_ = {};
  limit_ = end == overflow ? overflow + 1 : overflow;
  return end;
}

void Trail::release(Footstep* end, uintptr_t ceiling) {
  Footstep* const previous = buffer(previous_);
  const std::span<const Footstep> fresh(recording(), end);
  const ptrdiff_t room = followed_.empty() ? -1 : followed_.data() - previous;
  if (std::ssize(fresh) <= std::min<ptrdiff_t>(room, kMaxSteps)) {
    // The walk ended on the trail, so only the trail's inner end changes.
    Footstep* const begin = previous + (room - std::ssize(fresh));
    copy_to(begin, fresh);
    begin_ = begin;
  } else {
    end_ = make_room(end);
    begin_ = recording();
    previous_ = !previous_;
  }
  ceiling_ = ceiling;
  is_in_use_.store(false, std::memory_order_release);
}

}  // namespace spoor
