#pragma once

namespace spoor::os {

// The other system is Windows.
#ifdef _WIN32
constexpr bool kIsLinux = false;
#else
constexpr bool kIsLinux = true;
#endif

}  // namespace spoor::os
