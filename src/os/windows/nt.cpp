#include "os/windows/nt.h"

#include <cerrno>

#include "os/address_space.h"

namespace spoor::os {
namespace {

int errno_for(DWORD code) {
  switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: return ENOENT;
    case ERROR_DIRECTORY: return ENOTDIR;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT: return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_INVALID_HANDLE: return EBADF;
    case ERROR_INVALID_PARAMETER: return EINVAL;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_WRITE_PROTECT: return EROFS;
    default: return EIO;
  }
}

}  // namespace

ParametersLock::ParametersLock() {
  constexpr int kMaxWaits = 10;
  for (int waits = 0; waits < kMaxWaits; ++waits, Sleep(1)) {
    is_held_ = TryEnterCriticalSection(process_block().parameters_lock) != 0;
    if (is_held_) break;
  }
}

ParametersLock::~ParametersLock() {
  if (is_held_) LeaveCriticalSection(process_block().parameters_lock);
}

MEMORY_BASIC_INFORMATION region_at(uintptr_t address) {
  constexpr int kBasicInformation = 0;
  MEMORY_BASIC_INFORMATION region{};
  NtQueryVirtualMemory(GetCurrentProcess(), pointer_to(address), kBasicInformation, &region,
                       sizeof region, nullptr);
  return region;
}

Error system_error(const char* message, DWORD code) {
  return Error::system(message, errno_for(code));
}

// A handle fits in 32 bits, and is never as low as the standard descriptors.
HANDLE handle_of(int descriptor) {
  constexpr DWORD kStandard[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  const bool is_standard = descriptor >= 0 && descriptor < std::ssize(kStandard);
  return is_standard ? GetStdHandle(kStandard[descriptor]) : LongToHandle(descriptor);
}

}  // namespace spoor::os
