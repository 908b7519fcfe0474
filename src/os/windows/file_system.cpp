#include "os/file_system.h"

#include "os/windows/native_text.h"

namespace spoor::os {

// Only the last step can tell: a drive or a server, which come first, cannot be made.
Status make_private_directories(std::string_view path) {
  Status status;
  for (size_t end = 0; end != std::string_view::npos;) {
    end = path.find_first_of("/\\", end + 1);
    const std::string_view folder = path.substr(0, end);
    const bool is_there = info_of(folder) ||
                          CreateDirectoryW(NativePath(folder).for_win32(), nullptr) != 0 ||
                          GetLastError() == ERROR_ALREADY_EXISTS;
    status = is_there ? Status() : system_error("cannot make the folder");
  }
  return status;
}

Status rename_file(std::string_view from, std::string_view to) {
  const BOOL is_moved = MoveFileExW(NativePath(from).for_win32(), NativePath(to).for_win32(),
                                    MOVEFILE_REPLACE_EXISTING);
  return is_moved != 0 ? Status() : system_error("cannot rename");
}

Status remove_file(std::string_view path) {
  return DeleteFileW(NativePath(path).for_win32()) != 0 ? Status() : system_error("cannot remove");
}

}  // namespace spoor::os
