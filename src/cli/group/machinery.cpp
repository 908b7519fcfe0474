#include "cli/group/machinery.h"

#include <algorithm>

#include "report/culprit.h"
#include "support/path.h"

namespace spoor::cli {
namespace {

constexpr std::string_view kModules[] = {
    "libjemalloc", "libtcmalloc", "libmimalloc", "liblsan",   "libhwasan", "libclang_rt",
    "libglog",     "librt.so",    "ntdll.",      "ucrtbase.", "msvcrt.",   "kernelbase."};

// These count with or without a line, since a static program may have lines for them or not.
constexpr std::string_view kPrefixes[] = {
    // C and C++
    "__", "_int_", "_mid_memalign", "_IO_", "_dl_", "_Unwind_", "std::", "pthread_", "operator new",
    "operator delete", "malloc_", "tcache_",
    // Allocators
    "tcmalloc::", "tc_malloc", "tc_new", "tc_free", "tc_delete", "je_malloc", "je_free",
    "je_arena_", "je_tcache_", "mi_malloc", "mi_free", "mi_heap_", "mi_new", "_mi_",
    // Logging and assertions
    "google::LogMessage", "absl::log_internal::", "absl::raw_log_internal::", "g_assertion_message",
    "boost::throw_exception", "llvm::report_fatal_error", "llvm::llvm_unreachable_internal",
    // Rust and Go
    "rust_panic", "rust_begin_unwind", "panic_abort::", "panic_unwind::", "runtime."};

// In C++ these are names like any other.
constexpr std::string_view kRustPrefixes[] = {"core::", "alloc::"};

constexpr std::string_view kFunctions[] = {
    "_start",       "_exit",          "abort",         "raise",        "gsignal",   "kill",
    "malloc",       "calloc",         "realloc",       "reallocarray", "free",      "cfree",
    "memalign",     "posix_memalign", "aligned_alloc", "valloc",       "pvalloc",   "sysmalloc",
    "unlink_chunk", "munmap_chunk",   "strdup",        "strndup",      "xmalloc",   "xcalloc",
    "xrealloc",     "xstrdup",        "g_malloc",      "g_malloc0",    "g_realloc", "g_abort",
    "start_thread", "clone",          "clone3"};

bool has_prefix_among(std::string_view text, std::span<const std::string_view> prefixes) {
  return !text.empty() && std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return text.front() == prefix.front() && text.starts_with(prefix);
  });
}

}  // namespace

bool is_machinery(const Report& report, const ReportFrame& frame, std::string_view name) {
  if (frame.is_interpreted()) return false;
  if (frame.is_runtime_entry) return true;
  const ReportModule* module = report.module_of(frame);
  if (module != nullptr && has_prefix_among(base_name(module->path), kModules)) return true;
  // By its place alone: a name must count the same whether the frame has a line or not.
  if (is_runtime_library(report, {.module = frame.module, .location = frame.location})) return true;
  if (name.starts_with("__pyx_")) return false;  // Cython's name for a function of the program.
  if (frame.language == "rust" && has_prefix_among(name, kRustPrefixes)) return true;
  return !frame.function.empty() && (has_prefix_among(name, kPrefixes) ||
                                     std::ranges::find(kFunctions, name) != std::end(kFunctions));
}

}  // namespace spoor::cli
