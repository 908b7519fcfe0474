#include "os/file_system.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "os/linux/terminated_path.h"

namespace spoor::os {

Status make_private_directories(std::string_view path) {
  for (size_t end = 0; end != std::string_view::npos;) {
    end = path.find('/', end + 1);
    const std::string_view folder = path.substr(0, end);
    if (!info_of(folder) && mkdir(TerminatedPath(folder).c_str(), 0700) != 0 && errno != EEXIST) {
      return Error::system("cannot make the folder", errno);
    }
  }
  return {};
}

Status rename_file(std::string_view from, std::string_view to) {
  if (rename(TerminatedPath(from).c_str(), TerminatedPath(to).c_str()) == 0) return {};
  return Error::system("cannot rename", errno);
}

Status remove_file(std::string_view path) {
  if (unlink(TerminatedPath(path).c_str()) == 0) return {};
  return Error::system("cannot remove", errno);
}

}  // namespace spoor::os
