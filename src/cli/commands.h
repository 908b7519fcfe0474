// The subcommands. Each takes the words that follow its name, and returns the exit status.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"

namespace spoor::cli {

std::unique_ptr<Command> make_resolve_command();

}  // namespace spoor::cli
