// An object as text: `-250`, `DEBIT`, `0x4006a8 "john"`, `{x = 1, y = ?}`.
//
// Pointers are not followed, but for those to text. Whatever the type, the work and the text
// are bounded: what lies past a limit becomes `...`.
#pragma once

#include "dwarf/types.h"
#include "support/hash_map.h"
#include "support/text_writer.h"
#include "values/definitions.h"
#include "values/evaluation.h"

namespace spoor {

class Formatter {
 public:
  static constexpr int kMaxDepth = 3;
  static constexpr size_t kMaxItems = 12;    // Of one record or array.
  static constexpr size_t kMaxLength = 300;  // No item begins after this much text.

  explicit Formatter(Program& program)
      : arena_(program.arena()), definitions_(program), names_(arena_) {}

  // Nothing if no part of it is known. `frame` is of the call that it belongs to.
  Result<std::optional<std::string_view>> format(const dwarf::Type& type, const Contents& contents,
                                                 Evaluation& frame);

  Result<std::string_view> name_of(const dwarf::Type& type);
  Definitions& definitions() { return definitions_; }

 private:
  class Writer;

  Arena& arena_;
  Definitions definitions_;
  HashMap<TypeKey, std::string_view> names_;
};

}  // namespace spoor
