// In place of json_module.cpp, where the parser costs nothing at start-up.
#include "cli/saved/json_module.h"

namespace spoor::cli {

ReportReader& report_reader() { return spoor_read_report; }

}  // namespace spoor::cli
