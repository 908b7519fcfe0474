// Nothing reads a Windows process from outside, so the pointer needs no sign that leads to it.
#include "os/landmark.h"

#include <atomic>

namespace spoor::os {
namespace {

constinit std::atomic<const void*> own_landmark{nullptr};

}  // namespace

const void* landmark() { return own_landmark.load(std::memory_order_acquire); }

void set_landmark(const void* pointer) { own_landmark.store(pointer, std::memory_order_release); }

}  // namespace spoor::os
