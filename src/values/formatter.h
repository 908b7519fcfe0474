// An object as text: `-250`, `DEBIT`, `0x4006a8 "john"`, `{x = 1, y = ?}`.
//
// Pointers are not followed, but for those to text. Whatever the type, the work and the text
// are bounded: what lies past a limit becomes `...`.
#pragma once

#include "arch/registers.h"
#include "dwarf/types.h"
#include "support/hash_map.h"
#include "support/text_writer.h"
#include "values/contents.h"

namespace spoor {

class Formatter {
 public:
  static constexpr int kMaxDepth = 3;
  static constexpr size_t kMaxItems = 12;    // Of one record or array.
  static constexpr size_t kMaxLength = 300;  // No item begins after this much text.

  explicit Formatter(Arena& arena) : arena_(arena), names_(arena) {}

  // Nothing if no part of it is known. `registers` are those of the frame that it belongs to.
  Result<std::optional<std::string_view>> format(const dwarf::Type& type, const Contents& contents,
                                                 const Registers& registers);

  Result<std::string_view> name_of(const dwarf::Type& type);

 private:
  class Writer;

  struct TypeKey {
    const dwarf::Unit* unit;
    size_t offset;

    friend bool operator==(TypeKey, TypeKey) = default;
    friend uint64_t hash_of(TypeKey key) { return mix(spoor::hash_of(key.unit), key.offset); }
  };

  Arena& arena_;
  HashMap<TypeKey, std::string_view> names_;
};

}  // namespace spoor
