#include "symbols/symbolizer.h"

namespace spoor {

Result<std::string_view> default_cache_directory(Arena&) { return std::string_view(); }

Result<Symbolizer*> Symbolizer::create(Binary& binary, const SymbolizerOptions& options) {
  return binary.finder().arena().make<Symbolizer>(binary, options);
}

Result<std::span<const Resolution>> Symbolizer::resolve(std::span<const FileAddress> addresses,
                                                        Arena& results) {
  return SPOOR_TRY(results.array<Resolution>(addresses.size()));
}

}  // namespace spoor
