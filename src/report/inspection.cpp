#include "report/inspection.h"

namespace spoor {

Result<Symbolizer*> Inspector::symbolizer_of(Binary& binary) {
  if (Symbolizer* const* known = symbolizers_.find(&binary)) return *known;
  return *SPOOR_TRY(symbolizers_.insert(&binary, SPOOR_TRY(Symbolizer::create(binary, options_))))
              .value;
}

Result<Report> Inspector::inspect(Arena& arena, const Report& raw,
                                  const InspectedProcess& process) {
  Report report = SPOOR_TRY(name_frames(arena, raw, [&](size_t module) -> Result<Symbolizer*> {
    Binary* binary = SPOOR_TRY(process.binaries.of(process.assembler.source_of(module)));
    if (binary == nullptr) return Error::of("no file of this build was found");
    return symbolizer_of(*binary);
  }));
  SPOOR_TRY(add_warnings(arena, report, finder_.warnings().messages()));
  return report;
}

}  // namespace spoor
