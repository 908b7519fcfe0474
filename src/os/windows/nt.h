// The layer below Win32. Many of Win32's functions take the lock of the heap or of the loader,
// which the crashing thread or a parked one may hold for good. The calls and structures here take
// none, and have been the same from Windows 7 on.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <winternl.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/result.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
NTSTATUS NTAPI NtCreateThreadEx(HANDLE* thread, ACCESS_MASK access, void* attributes,
                                HANDLE process, LPTHREAD_START_ROUTINE start, void* argument,
                                ULONG flags, SIZE_T zero_bits, SIZE_T committed, SIZE_T reserved,
                                void* more);
NTSTATUS NTAPI NtGetNextThread(HANDLE process, HANDLE previous, ACCESS_MASK access,
                               ULONG attributes, ULONG flags, HANDLE* next);
NTSTATUS NTAPI NtQueryDirectoryFile(HANDLE folder, HANDLE event, void* callback, void* argument,
                                    IO_STATUS_BLOCK* outcome, void* buffer, ULONG size,
                                    FILE_INFORMATION_CLASS kind, BOOLEAN one_only,
                                    UNICODE_STRING* pattern, BOOLEAN restart);
NTSTATUS NTAPI NtQueryVirtualMemory(HANDLE process, const void* address, int kind, void* buffer,
                                    SIZE_T size, SIZE_T* written);
NTSTATUS NTAPI NtReadVirtualMemory(HANDLE process, const void* address, void* buffer, SIZE_T size,
                                   SIZE_T* copied);
// The header's twin of this knows too few kinds.
NTSTATUS NTAPI ZwQueryInformationThread(HANDLE thread, int kind, void* buffer, ULONG size,
                                        ULONG* written);
}
// NOLINTEND(readability-identifier-naming)

namespace spoor::os {

struct LoaderEntry {
  const LoaderEntry* next;  // In the order of loading.
  const void* other_links[5];
  uintptr_t base;
  const void* entry_point;
  ULONG size;
  UNICODE_STRING path;
  UNICODE_STRING name;
  ULONG flags;
  SHORT load_count;  // -1 if it is never unloaded.
};

struct LoaderData {
  const void* unused[2];
  const LoaderEntry* first;  // The list is a ring, and ends at this member.
};

struct ProcessParameters {
  const void* unused[7];
  UNICODE_STRING working_directory;
  const void* more_unused[7];
  const wchar_t* environment;
};

struct ProcessBlock {
  const void* unused[2];
  uintptr_t program;
  const LoaderData* loader;
  const ProcessParameters* parameters;
  const void* more_unused[2];
  CRITICAL_SECTION* parameters_lock;
};

struct ThreadBlock {
  NT_TIB stack;
  const void* unused[4];
  uint8_t** local_storage;
  const ProcessBlock* process;
  const void* more_unused[642];
  void* stack_allocation;
};

static_assert(offsetof(LoaderEntry, load_count) == 0x6c);
static_assert(offsetof(ProcessParameters, environment) == 0x80);
static_assert(offsetof(ThreadBlock, stack_allocation) == 0x1478);

inline ThreadBlock& thread_block() {
  ThreadBlock* block = nullptr;
  asm volatile("mov %%gs:0x30, %0" : "=r"(block));
  return *block;
}

inline const ProcessBlock& process_block() { return *thread_block().process; }

// Keeps the environment and the working folder as they are. A thread that holds the lock for long
// is parked, and then changes nothing either.
class ParametersLock {
 public:
  ParametersLock();
  ~ParametersLock();
  ParametersLock(const ParametersLock&) = delete;
  ParametersLock& operator=(const ParametersLock&) = delete;

 private:
  bool is_held_ = false;
};

inline std::wstring_view view_of(const UNICODE_STRING& text) {
  return {text.Buffer, text.Length / sizeof(wchar_t)};
}

inline uint64_t joined(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }

// Windows counts tenths of a microsecond from 1601.
inline uint64_t nanoseconds_in(const FILETIME& time) {
  constexpr uint64_t kEpoch = 116'444'736'000'000'000;
  return (std::max(joined(time.dwHighDateTime, time.dwLowDateTime), kEpoch) - kEpoch) * 100;
}

// All zero if the address is outside the process's part of memory. It leaves the last error alone.
MEMORY_BASIC_INFORMATION region_at(uintptr_t address);

// With the errno that is nearest to a code of Win32.
Error system_error(const char* message, DWORD code = GetLastError());

HANDLE handle_of(int descriptor);

}  // namespace spoor::os
