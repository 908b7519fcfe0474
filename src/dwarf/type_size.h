#pragma once

#include "dwarf/unit.h"

namespace spoor::dwarf {

// The size in bytes of the type that `holder` has as its DW_AT_type. Nothing if it is not constant,
// or if the type is only declared or is in a type unit.
Result<std::optional<uint64_t>> size_of_type_of(Die holder);

}  // namespace spoor::dwarf
