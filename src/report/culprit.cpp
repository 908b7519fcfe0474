#include "report/culprit.h"

#include <algorithm>

#include "report/short_names.h"
#include "support/path.h"

namespace spoor {
namespace {

constexpr std::string_view kRuntimeModules[] = {
    "libc.so",  "libc-2.",  "libm.so", "libpthread", "libdl.so",    "ld-linux",
    "ld-musl",  "libgcc_s", "libc++",  "libstdc++",  "libunwind",   "libspoor",
    "libasan.", "libubsan", "[vdso]",  "linux-vdso", "linux-gate.", "libtsan."};

constexpr std::string_view kRuntimeFolders[] = {"/include/c++/", "/usr/include/", "/rustc/"};

// A static program has the libraries in its own module, but as a rule without lines.
constexpr std::string_view kRuntimePrefixes[] = {"_", "std::", "pthread_", "operator new",
                                                 "operator delete"};
constexpr std::string_view kRuntimeFunctions[] = {"abort",
                                                  "raise",
                                                  "gsignal",
                                                  "kill",
                                                  "malloc",
                                                  "malloc_printerr",
                                                  "malloc_consolidate",
                                                  "calloc",
                                                  "realloc",
                                                  "free",
                                                  "cfree",
                                                  "unlink_chunk",
                                                  "munmap_chunk",
                                                  "start_thread",
                                                  "clone",
                                                  "clone3"};

bool starts_with_any(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace

bool is_runtime_library(const Report& report, const ReportFrame& frame) {
  const ReportModule* module = report.module_of(frame);
  if (module != nullptr && starts_with_any(base_name(module->path), kRuntimeModules)) return true;
  if (frame.location.line != 0) {
    return std::any_of(std::begin(kRuntimeFolders), std::end(kRuntimeFolders), [&](auto folder) {
      return frame.location.file.find(folder) != std::string_view::npos;
    });
  }
  return starts_with_any(frame.function, kRuntimePrefixes) ||
         std::find(std::begin(kRuntimeFunctions), std::end(kRuntimeFunctions),
                   without_parameters(frame.function)) != std::end(kRuntimeFunctions);
}

const ReportFrame* culprit_of(const Report& report, const ReportStack& stack) {
  for (const ReportFrame& frame : stack.frames) {
    const bool is_nowhere = !frame.module && frame.function.empty();
    if (!is_nowhere && !is_runtime_library(report, frame)) return &frame;
  }
  return nullptr;
}

}  // namespace spoor
