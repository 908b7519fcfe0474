// Tells the ranges of real code from those that the linker left behind.
//
// When --gc-sections or a COMDAT group drops a function, its debug information stays, with its
// start replaced by 0, 1, -1 or -2, or by its offset in the dropped section, as each linker sees
// fit. A long enough function then seems to cover the live code of a position-independent file.
#pragma once

#include <algorithm>

#include "symbols/symbol_table.h"

namespace spoor {

class KeptCode {
 public:
  KeptCode(std::span<const AddressRange> sections, const SymbolTable& symbols)
      : sections_(sections), symbols_(symbols) {}

  static bool starts_at_tombstone(AddressRange range) { return range.begin <= 1; }

  std::span<const AddressRange> sections() const { return sections_; }

  bool contains(uint64_t address) const {
    const auto section = std::partition_point(
        sections_.begin(), sections_.end(), [&](AddressRange each) { return each.end <= address; });
    return section != sections_.end() && section->contains(address);
  }

  // For the range of a unit, a function or a sequence of lines.
  bool admits(AddressRange range) const {
    if (!contains(range.begin)) return false;
    if (!starts_at_tombstone(range) || symbols_.empty()) return true;
    // Firmware does have code at zero. A live range there ends where a function ends.
    const SymbolTable::Entry* last = symbols_.find(range.end - 1);
    return last != nullptr && last->range.end == range.end;
  }

  // For a function whose unit lost a section of `dropped_size` bytes, and which may therefore be
  // at its offset in that section.
  bool admits(AddressRange range, uint64_t dropped_size) const {
    if (!admits(range)) return false;
    const SymbolTable::Entry* symbol =
        range.end <= dropped_size ? symbols_.find(range.begin) : nullptr;
    return symbol == nullptr || symbol->range.begin == range.begin;
  }

 private:
  std::span<const AddressRange> sections_;
  const SymbolTable& symbols_;
};

}  // namespace spoor
