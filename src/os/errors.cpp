// Every system's errors are given as values of errno.
#include <cerrno>

#include "os/file.h"
#include "os/file_system.h"

namespace spoor::os {

bool is_already_there(const Error& error) { return error.system_code == EEXIST; }

bool is_not_found(const Error& error) {
  return error.system_code == ENOENT || error.system_code == ENOTDIR;
}

// strerror may allocate and load a translation.
std::string_view describe_system_code(int code) {
  switch (code) {
    case EACCES: return "Permission denied";
    case EAGAIN: return "Resource temporarily unavailable";
    case EBADF: return "Bad file descriptor";
#ifdef EDQUOT
    case EDQUOT: return "Disk quota exceeded";
#endif
    case EEXIST: return "File exists";
    case EFAULT: return "Bad address";
    case EFBIG: return "File too large";
    case EINVAL: return "Invalid argument";
    case EIO: return "Input/output error";
    case EISDIR: return "Is a directory";
    case ELOOP: return "Too many levels of symbolic links";
    case EMFILE: return "Too many open files";
    case ENAMETOOLONG: return "File name too long";
    case ENODEV: return "No such device";
    case ENOENT: return "No such file or directory";
    case ENOEXEC: return "Exec format error";
    case ENOMEM: return "Cannot allocate memory";
    case ENOSPC: return "No space left on device";
    case ENOSYS: return "Function not implemented";
    case ENOTDIR: return "Not a directory";
    case ENXIO: return "No such device or address";
    case EPERM: return "Operation not permitted";
    case EPIPE: return "Broken pipe";
    case EROFS: return "Read-only file system";
    case ESRCH: return "No such process";
    default: return {};
  }
}

}  // namespace spoor::os
