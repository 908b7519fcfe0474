#include "os/environment.h"

#include <cstdlib>

namespace spoor::os {

std::string_view environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace spoor::os
