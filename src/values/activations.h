// Walks a stack again, for what a raw trace leaves out.
#pragma once

#include "unwind/unwinder.h"
#include "values/activation.h"

namespace spoor {

// The activations at the given depths, which are in order. The walk may end before the last.
Result<std::span<Activation>> activations_at(std::span<const uint64_t> depths,
                                             const Registers& registers, Unwinder& unwinder,
                                             Memory& memory, Arena& arena);

}  // namespace spoor
