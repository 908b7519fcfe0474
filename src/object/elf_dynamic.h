// What a file tells the dynamic loader. It is found through the program headers, as the loader
// finds it, so it survives the removal of every section header.
#pragma once

#include <optional>

#include "object/elf_symbols.h"

namespace spoor::elf {

class DynamicSection {
 public:
  enum Tag : uint64_t {
    kEnd = 0,
    kHash = 4,
    kStrings = 5,
    kSymbols = 6,
    kStringsSize = 10,
    kGnuHash = 0x6ffffef5,
  };

  // Empty for a static program, and for a debug file.
  explicit DynamicSection(const ObjectFile& file);

  // The value of the first entry with this tag.
  std::optional<uint64_t> find(Tag tag) const;
  Bytes strings() const;
  SymbolEntries symbols() const;

 private:
  // The bytes at the address that an entry holds.
  Bytes table(Tag tag) const;
  uint64_t symbol_count() const;

  const ObjectFile& file_;
  Bytes entries_;
};

}  // namespace spoor::elf
