#include "cli/saved/json_module.h"

#include "cli/command.h"
#include "cli/locations.h"
#include "os/shared_library.h"

namespace spoor::cli {

ReportReader& report_reader() {
  static ReportReader* const reader = [] {
    const std::string path = (library_folder() / "spoor/json.so").string();
    void* function = os::load_function(path.c_str(), "spoor_read_report");
    if (function == nullptr) throw Failure(path + ": cannot be loaded; it needs libsimdjson");
    return reinterpret_cast<ReportReader*>(function);
  }();
  return *reader;
}

}  // namespace spoor::cli
