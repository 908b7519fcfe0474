// Running a program with one of our libraries preloaded, as `run` and `leaks` do.
#pragma once

#include <string>
#include <vector>

#include "cli/common_options.h"
#include "os/launch.h"

namespace spoor::cli {

struct PreloadedRun {
  // --json, --output, --debug-dir and the program's command line.
  void declare(Arguments& arguments);

  // `library` is a file name, such as "libspoor-crash.so". End with os::imitate() of the result.
  os::Ending run(const std::string& library, std::vector<std::string> settings = {},
                 os::Overseer* overseer = nullptr) const;

  // Why the loader would ignore the library, such as kStatic. Or empty.
  std::string why_not_preloaded() const;
  static constexpr std::string_view kStatic = "is linked statically";

  CommonOptions common;
  std::vector<std::string> words;
};

}  // namespace spoor::cli
