#pragma once

#include "cli/session.h"

namespace spoor::cli {

// Prints items 0 to count - 1, in that order, and flushes. Many items are formatted on all threads
// at once, so `print` must allow that.
void print_in_order(Session& session, size_t count,
                    FunctionRef<void(size_t item, TextWriter& out)> print);

}  // namespace spoor::cli
