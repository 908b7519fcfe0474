#include "cli/locations.h"

#include "cli/failure.h"
#include "os/environment.h"
#include "os/self.h"

namespace spoor::cli {

namespace fs = std::filesystem;

fs::path library_folder() {
  char buffer[os::kMaxPath];
  const fs::path program(or_fail(os::own_program(buffer)));
  const fs::path installed =
      (program.parent_path() / SPOOR_LIBRARIES_FROM_PROGRAM).lexically_normal();
  return fs::is_directory(installed) ? installed : program.parent_path().parent_path() / "lib";
}

fs::path find_on_path(const std::string& program) {
  std::string_view folders = os::environment_variable("PATH");
  while (program.find('/') == std::string::npos && !folders.empty()) {
    const std::string_view folder = folders.substr(0, folders.find(os::kListSeparator));
    folders.remove_prefix(std::min(folder.size() + 1, folders.size()));
    if (os::info_of((fs::path(folder) / program).string())) return fs::path(folder) / program;
  }
  return program;
}

}  // namespace spoor::cli
