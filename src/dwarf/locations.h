// DW_AT_location: one expression, or a list of them in .debug_loc or .debug_loclists.
#pragma once

#include "base/function_ref.h"
#include "dwarf/unit.h"

namespace spoor::dwarf {

// Offers each expression to `accept` until it returns true. Where each one holds is not read.
Status for_each_location(const Unit& unit, const Value& location, FunctionRef<bool(Cursor)> accept);

// The address, if the location is a fixed one.
Result<std::optional<uint64_t>> fixed_address_in(const Unit& unit, const Value& location);

}  // namespace spoor::dwarf
