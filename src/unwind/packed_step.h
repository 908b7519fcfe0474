// The parts of a step by a packed rule.
#pragma once

#include "arch/host.h"
#include "target/local_memory.h"
#include "unwind/packed_rule.h"

namespace spoor {

// Without its signature, but with its mark of Thumb code.
inline uintptr_t return_address_in(uintptr_t slot) {
  return load_word(slot) & static_cast<uintptr_t>(kHost.code_mask | 1);
}

inline uintptr_t plain(uintptr_t pc) { return static_cast<uintptr_t>(kHost.code_address(pc)); }

inline uintptr_t return_slot(const FramePointers& frame, PackedRule rule) {
  const uintptr_t base = rule.base() == PackedRule::Base::kStackPointer ? frame.sp
                         : kHasThumb && rule.base() == PackedRule::Base::kThumbFramePointer
                             ? frame.thumb_fp
                             : frame.fp;
  return base + static_cast<uintptr_t>(intptr_t{rule.return_offset()});
}

// Whether all that the rule reads lies above the stack pointer.
inline bool is_above(uintptr_t sp, uintptr_t slot, PackedRule rule) {
  return slot >= sp && slot - sp >= rule.depth();
}

}  // namespace spoor
