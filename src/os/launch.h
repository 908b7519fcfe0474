// Runs a program as if this process were not there: it has the same input, output and signal
// settings, and gets the signals that are sent to this process. For a process with one thread.
#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "os/file.h"

namespace spoor::os {

struct Ending {
  int status = 0;
  int signal = 0;  // Zero if it exited.
  bool is_crash = false;
};

// `words` ends in null, and the first is looked for on PATH. Each setting is "NAME=VALUE". From
// then on this process has no descriptor but standard error. The error is why it did not start.
Result<Ending> launch(const char* const* words, std::span<const char* const> settings);

// Dies by the same signal, but leaves no core of its own. Else returns the status to exit with.
int imitate(const Ending& ending);

// The file that this process runs.
Result<std::string_view> own_program(std::span<char, kMaxPath> buffer);

}  // namespace spoor::os
