#pragma once

#include <string_view>

namespace spoor::os {

// What parts the folders in a list such as PATH, and which variable names the folder for caches.
#ifdef _WIN32
constexpr char kListSeparator = ';';
constexpr char kCacheVariable[] = "LOCALAPPDATA";
#else
constexpr char kListSeparator = ':';
constexpr char kCacheVariable[] = "XDG_CACHE_HOME";
#endif

// The variable's value, or empty. A set-uid program sees none: its caller is not to be trusted.
std::string_view environment_variable(const char* name);

// For a constructor that runs before the C library's own, which is the one to set the environment.
void adopt_environment(char** variables);

}  // namespace spoor::os
