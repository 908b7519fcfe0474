#pragma once

#include "cli/saved/report_reader.h"

namespace spoor::cli {

// Loads the module at the first call, and fails if it cannot.
ReportReader& report_reader();

}  // namespace spoor::cli
