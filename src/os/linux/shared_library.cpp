#include "os/shared_library.h"

#include <dlfcn.h>

namespace spoor::os {

void* load_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

}  // namespace spoor::os
