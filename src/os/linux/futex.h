// Waiting for a word of memory to change. Signal-safe.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>

namespace spoor::os {

// As the system calls without "time64" in their names take it, whatever size time_t has.
struct KernelTime {
  static constexpr KernelTime from_milliseconds(uint32_t count) {
    return {static_cast<long>(count / 1000), static_cast<long>(count % 1000) * 1'000'000};
  }

  long seconds = 0;
  long nanoseconds = 0;
};

// Returns once `word` is not `value`, after about that long, or for no reason.
inline void wait_while(const std::atomic<uint32_t>& word, uint32_t value, uint32_t milliseconds) {
  const KernelTime limit = KernelTime::from_milliseconds(milliseconds);
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &limit);
}

inline void wake_all(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace spoor::os
