#pragma once

#include "os/file.h"

namespace spoor::os {

// A path with the terminating zero that system calls want.
class TerminatedPath {
 public:
  explicit TerminatedPath(std::string_view path) {
    const size_t length = path.copy(text_, kMaxPath);  // One too long, for the kernel to refuse.
    text_[length] = '\0';
  }
  const char* c_str() const { return text_; }

 private:
  char text_[kMaxPath + 1];
};

}  // namespace spoor::os
