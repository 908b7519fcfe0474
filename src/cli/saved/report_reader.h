// Reads a JSON report or group back into the model.
//
// The parser is in a module of its own, lib/spoor/json.so, which is loaded with the first report.
// simdjson comes as a shared library that needs the shared libstdc++, and loading those would
// double the time that every other use of the command takes to start.
#pragma once

#include <string_view>

#include "cli/saved/saved.h"
#include "support/arena.h"

namespace spoor::cli {

// Returns what is wrong with the text, or nothing. Every string is copied into `arena`.
using ReportReader = std::string_view(Arena& arena, std::string_view json, Saved& saved);

}  // namespace spoor::cli

// It is looked up by this name.
[[gnu::visibility("default")]] spoor::cli::ReportReader spoor_read_report asm("spoor_read_report");
