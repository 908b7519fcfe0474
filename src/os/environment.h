#pragma once

#include <string_view>

namespace spoor::os {

// The variable's value, or empty. A set-uid program sees none: its caller is not to be trusted.
std::string_view environment_variable(const char* name);

}  // namespace spoor::os
