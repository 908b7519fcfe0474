// Where unoptimized code has put a function's arguments in their places.
#pragma once

#include "dwarf/die.h"
#include "symbols/symbolizer.h"

namespace spoor {

// The end of the prologue. Nothing if the arguments can be found from the first instruction on.
Result<std::optional<FileAddress>> body_of(Symbolizer& symbolizer, const dwarf::Die& function,
                                           Arena& scratch);

}  // namespace spoor
