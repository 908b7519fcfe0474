// Reports as text for people: the cause, the crashed thread, the other threads with those alike
// folded into one, the leaks, the registers, and the modules that the frames are in.
#pragma once

#include "report/report.h"
#include "report/style.h"

namespace spoor {

// The heading of the table that lets `spoor resolve` finish a report with bare frames.
constexpr std::string_view kModulesHeading = "Modules";

// With too little memory in `scratch` the text is less tidy, but whole.
void print_text(TextWriter& out, Arena& scratch, const TextStyle& style, const Report& report);

}  // namespace spoor
