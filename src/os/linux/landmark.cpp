#include "os/landmark.h"

#include <atomic>

extern "C" {
[[gnu::visibility("hidden"), gnu::used]] constinit std::atomic<const void*> spoor_landmark{nullptr};
}

// The sizes of the owner's name and of the data, the type, and then those two.
asm(R"(
  .pushsection .note.spoor, "a", %note
  .balign 4
  .long 6, 4, 1
  .asciz "Spoor"
  .balign 4
  .long spoor_landmark - .
  .popsection
)");

namespace spoor::os {

const void* landmark() { return spoor_landmark.load(std::memory_order_acquire); }

void set_landmark(const void* pointer) { spoor_landmark.store(pointer, std::memory_order_release); }

}  // namespace spoor::os
