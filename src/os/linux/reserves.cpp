#include "os/linux/reserves.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "os/pages.h"
#include "os/stack.h"

namespace spoor::os {
namespace {

constexpr size_t kWorkStackSize = 1 * kMiB;
constexpr size_t kSignalStackSize = 64 * kKiB;
constexpr size_t kMaxBallast = sizeof(void*) * 8 * kMiB;
constexpr int kSpareDescriptors = 8;

uint8_t* stacks = nullptr;  // A guard page, the work stack, the signal stack.
std::span<uint8_t> ballast;

void set_ballast_aside() {
  rlimit limit{.rlim_cur = RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  const auto size = static_cast<size_t>(std::min<rlim_t>(kMaxBallast, limit.rlim_cur / 8));
  void* pages = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages != MAP_FAILED) ballast = {static_cast<uint8_t*>(pages), size};
}

// Lifts a soft limit to the hard one, for as long as it lives.
class LiftedLimit {
 public:
  explicit LiftedLimit(decltype(RLIMIT_AS) resource) : resource_(resource) {
    if (getrlimit(resource_, &before_) != 0 || before_.rlim_cur == before_.rlim_max) return;
    const rlimit lifted{before_.rlim_max, before_.rlim_max};
    is_lifted_ = setrlimit(resource_, &lifted) == 0;
  }
  ~LiftedLimit() {
    if (is_lifted_) setrlimit(resource_, &before_);
  }
  LiftedLimit(const LiftedLimit&) = delete;
  LiftedLimit& operator=(const LiftedLimit&) = delete;

 private:
  decltype(RLIMIT_AS) resource_;
  rlimit before_{};
  bool is_lifted_ = false;
};

// From here on, what this thread closes stays open for the others, and they cannot take its place.
void unshare_descriptors() {
#ifdef SYS_close_range
  constexpr unsigned kUnshare = 2;  // Containers tend to allow this, and to refuse unshare(2).
  if (syscall(SYS_close_range, UINT_MAX, UINT_MAX, kUnshare) == 0) return;
#endif
  unshare(CLONE_FILES);
}

// The highest descriptors are the likeliest to be leaked ones.
void make_room_for_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  const int end = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
  int vacant = 0;
  for (int each = 0; each < end && vacant < kSpareDescriptors; ++each) {
    vacant += fcntl(each, F_GETFD) < 0 ? 1 : 0;
  }
  if (vacant == kSpareDescriptors) return;
  unshare_descriptors();
  for (int each = std::max(end - kSpareDescriptors, STDERR_FILENO + 1); each < end; ++each) {
    close(each);
  }
}

}  // namespace

Status set_reserves_aside() {
  if (stacks != nullptr) return {};
  stacks = map_pages(page_size() + kWorkStackSize + kSignalStackSize);
  if (stacks == nullptr) return Error::out_of_memory();
  mprotect(stacks, page_size(), PROT_NONE);
  set_ballast_aside();
  return {};
}

void call_with_reserves(FunctionRef<void()> work) {
  uint8_t* work_stack = stacks + page_size();
  call_on_stack({work_stack, kWorkStackSize}, [&] {
    // The kernel takes the thread to have left its signal stack, and would start a nested handler
    // on top of the frames there.
    const stack_t fresh{.ss_sp = work_stack + kWorkStackSize, .ss_size = kSignalStackSize};
    stack_t before{};
    sigaltstack(&fresh, &before);

    if (!ballast.empty()) unmap_pages(ballast.data(), ballast.size());
    ballast = {};
    const LiftedLimit address_space(RLIMIT_AS);
    const LiftedLimit data(RLIMIT_DATA);
    const LiftedLimit descriptors(RLIMIT_NOFILE);
    make_room_for_descriptors();
    work();

    sigaltstack(&before, nullptr);
  });
}

}  // namespace spoor::os
