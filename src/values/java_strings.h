// The text of a java.lang.String in a program that GraalVM compiled.
//
// A variable holds an object's address, but a field holds an offset from the heap's base, which is
// in a register. The field's type has an expression that turns one into the other.
#pragma once

#include "arch/registers.h"
#include "dwarf/types.h"
#include "support/text_writer.h"
#include "values/contents.h"

namespace spoor {

// False, having written nothing, if `type` is another or the text cannot be read.
Result<bool> write_java_string(TextWriter& out, const dwarf::Type& type, const Contents& object,
                               const Registers& registers);

}  // namespace spoor
