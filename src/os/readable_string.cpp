#include "os/address_space.h"
#include "os/file.h"

namespace spoor::os {

std::string_view readable_string(const char* text) {
  size_t length = 0;
  for (; length < kMaxPath; ++length) {
    const uintptr_t next = address_of(text) + length;
    if ((length == 0 || next % kLeastPageSize == 0) && !is_readable(next)) return {};
    if (text[length] == '\0') break;
  }
  return {text, length};
}

}  // namespace spoor::os
