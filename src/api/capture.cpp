#include "unwind/capture.h"

#include "spoor/spoor.h"

// The walk starts from this function's own frame, so it must have one, even under LTO.
[[gnu::noinline]] size_t spoor_capture(uintptr_t* addresses, size_t capacity, size_t skip) {
  if (addresses == nullptr) return 0;
  return spoor::capture_stack(spoor::current_frame(), {addresses, capacity}, skip);
}
