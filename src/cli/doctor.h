#pragma once

#include <optional>
#include <string>

namespace spoor::cli {

// If `status` may be the loader's, or there is none since the command could not be started at all,
// prints the errors that the doctor finds on standard error.
void explain_failed_start(const std::string& command, std::optional<int> status);

}  // namespace spoor::cli
