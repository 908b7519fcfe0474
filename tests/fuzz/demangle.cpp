// Names, through the demangler and its limits.
#include "codec/demangle.h"

#include "fuzz.h"

namespace spoor {

Status fuzz(Bytes input) {
  Arena arena;
  const std::string_view name = as_text(input);
  require(name.starts_with(without_suffixes(name)), "only suffixes are dropped");
  const std::string_view plain = SPOOR_TRY(demangle(arena, name));
  require(plain.size() <= kMaxDemangledLength, "the length is bounded");
  require(looks_mangled(name) || plain == name, "a plain name stays as it is");
  return {};
}

}  // namespace spoor
