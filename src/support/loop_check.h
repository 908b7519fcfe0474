// A damaged linked list may lead back into itself. This notices within a few times its length.
#pragma once

#include <bit>
#include <cstdint>

namespace spoor {

class LoopCheck {
 public:
  // False for a null link too.
  bool is_new(uint64_t link) {
    if (link == 0 || link == remembered_) return false;
    if (std::has_single_bit(++steps_)) remembered_ = link;
    return true;
  }

 private:
  uint64_t remembered_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace spoor
