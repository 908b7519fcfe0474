// Changes to folders.
#pragma once

#include <string_view>

#include "base/result.h"

namespace spoor::os {

// Makes each missing folder of the path, open to this user alone.
Status make_private_directories(std::string_view path);
// Atomic: a reader finds the old file or the new one, whole.
Status rename_file(std::string_view from, std::string_view to);
Status remove_file(std::string_view path);

// Whether the error says that a file to be created is there already.
bool is_already_there(const Error& error);

}  // namespace spoor::os
