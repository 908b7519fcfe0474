#include "report/culprit.h"

#include <algorithm>

#include "report/short_names.h"
#include "support/path.h"
#include "unwind/raw_trace.h"

namespace spoor {
namespace {

constexpr std::string_view kRuntimeModules[] = {
    "libc.so",      "libc-2.",        "libm.so",        "libpthread", "libdl.so",
    "ld-linux",     "ld-musl",        "libgcc_s",       "libc++",     "libstdc++",
    "libunwind",    "libspoor",       "libasan.",       "libubsan",   "[vdso]",
    "linux-vdso",   "linux-gate.",    "libtsan.",       "ntdll.dll",  "kernel32.dll",
    "KERNEL32.DLL", "kernelbase.dll", "KERNELBASE.dll", "msvcrt.dll", "ucrtbase.dll",
    "libwinpthread"};

constexpr std::string_view kRuntimeFolders[] = {"/include/c++/", "/usr/include/", "/rustc/",
                                                "/mingw-w64-crt/"};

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
  return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view prefix) {
    return text.starts_with(prefix.front()) && text.starts_with(prefix);
  });
}

}  // namespace

bool is_runtime_library(const Report& report, const ReportFrame& frame) {
  if (frame.is_runtime_entry) return true;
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

std::span<ReportFrame> frames_at_fault(const Report& report, const ReportStack& stack) {
  const ReportThread* crashed = report.crashed_thread();
  const std::span<ReportFrame> frames = stack.frames;
  if (!report.original_fault || crashed == nullptr ||
      crashed->stack.frames.data() != frames.data()) {
    return frames;
  }
  const auto was_struck = [](const ReportFrame& frame) {
    return frame.unwound_by == name_of(UnwindMethod::kSignalContext);
  };
  const auto outermost = std::find_if(frames.rbegin(), frames.rend(), was_struck);
  return {std::find_if_not(outermost, frames.rend(), was_struck).base(), frames.end()};
}

const ReportFrame* culprit_of(const Report& report, const ReportStack& stack) {
  for (const ReportFrame& frame : frames_at_fault(report, stack)) {
    const bool is_nowhere = !frame.module && frame.function.empty();
    if (!is_nowhere && !is_runtime_library(report, frame)) return &frame;
  }
  return nullptr;
}

}  // namespace spoor
