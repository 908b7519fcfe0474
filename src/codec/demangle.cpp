#include "codec/demangle.h"

#include <algorithm>
#include <csetjmp>

#include "os/stack.h"

// libiberty's header redeclares parts of libc, so the little that is used is declared here.
extern "C" {
using Sink = void (*)(const char* text, size_t size, void* opaque);
#if SPOOR_HAVE_LIBIBERTY
int cplus_demangle_v3_callback(const char* mangled, int options, Sink sink, void* opaque);
int rust_demangle_callback(const char* mangled, int options, Sink sink, void* opaque);
#else
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
int __gcclibcxx_demangle_callback(const char* mangled, Sink sink, void* opaque);
#endif
}

namespace spoor {
namespace {

// The parser takes about 110 bytes of stack a character, and the printer up to a megabyte.
constexpr size_t kLongNameStack = 8 * kMiB;

struct Attempt {
  StringWriter& out;
  size_t start;
  std::jmp_buf give_up;
};

// libiberty cannot be told to stop, but it holds nothing except its stack.
void append(const char* text, size_t size, void* opaque) {
  auto& attempt = *static_cast<Attempt*>(opaque);
  attempt.out << std::string_view(text, size);
  if (attempt.out.size() - attempt.start > kMaxDemangledLength || !attempt.out.text()) {
    std::longjmp(attempt.give_up, 1);  // NOLINT(cert-err52-cpp)
  }
}

#if SPOOR_HAVE_LIBIBERTY

// Rust's older mangling is C++'s with a hash as the last component.
bool is_rust(std::string_view name) {
  if (name.starts_with("_R")) return true;
  constexpr size_t kHashLength = std::string_view("17h0123456789abcdefE").size();
  name = without_suffixes(name);
  return name.size() > kHashLength && name.ends_with('E') &&
         name.substr(name.size() - kHashLength).starts_with("17h");
}

bool call_library(const char* name, Attempt& attempt) {
  constexpr int kParametersAndQualifiers = 0x3;
  constexpr int kNoRecursionLimit = 1 << 18;  // Without it, no C++ name over 1,024 characters.
  if (is_rust(name) && rust_demangle_callback(name, 0, append, &attempt) != 0) return true;
  attempt.out.truncate(attempt.start);
  return cplus_demangle_v3_callback(name, kParametersAndQualifiers | kNoRecursionLimit, append,
                                    &attempt) != 0;
}

#else

bool call_library(const char* name, Attempt& attempt) {
  return name[1] == 'Z' && __gcclibcxx_demangle_callback(name, append, &attempt) == 0;
}

#endif

template <size_t kMaxLength>
[[gnu::noinline]] bool try_demangle(std::string_view name, Attempt& attempt) {
  char terminated[kMaxLength + 1];
  terminated[name.copy(terminated, kMaxLength)] = '\0';
  if (setjmp(attempt.give_up) != 0) return false;  // NOLINT(cert-err52-cpp)
  return call_library(terminated, attempt);
}

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

// Dots are part of a name in Go, Java and Ada, so only known markers count.
bool is_clone_marker(std::string_view word) {
  constexpr std::string_view kMarkers[] = {
      "cold",   "constprop", "isra", "lto_priv", "part", "localalias",  "llvm",    "__part",
      "__uniq", "eh",        "cfi",  "clone",    "warm", "specialized", "argelim", "argprom"};
  return std::find(std::begin(kMarkers), std::end(kMarkers), word) != std::end(kMarkers);
}

}  // namespace

bool looks_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R") || name.starts_with("_GLOBAL_");
}

void demangle(std::string_view name, StringWriter& out) {
  const std::string_view mangled = name.substr(0, name.find('@'));
  if (!looks_mangled(mangled) || mangled.size() > kMaxMangledLength) {
    out << name;
    return;
  }
  Attempt attempt{out, out.size(), {}};
  bool succeeded = false;
  if (mangled.size() <= kMaxLengthOnCallersStack) {
    succeeded = try_demangle<kMaxLengthOnCallersStack>(mangled, attempt);
  } else {
    // Without a stack the name stays mangled, which is still true.
    (void)os::call_on_new_stack(
        kLongNameStack, [&] { succeeded = try_demangle<kMaxMangledLength>(mangled, attempt); });
  }
  if (!succeeded) out.truncate(attempt.start);
  out << (succeeded ? name.substr(mangled.size()) : name);
}

Result<std::string_view> demangle(Arena& arena, std::string_view name) {
  if (!looks_mangled(name)) return name;
  StringWriter out(arena);
  demangle(name, out);
  return out.text();
}

std::string_view without_suffixes(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  for (size_t dot = 0; (dot = symbol.rfind('.')) != std::string_view::npos && dot > 0;) {
    const std::string_view word = symbol.substr(dot + 1);
    const std::string_view stem = symbol.substr(0, dot);
    // A number belongs to the marker before it, or to a nested function: `visit.0`. Not
    // `f.func1.2`.
    const size_t previous = stem.rfind('.');
    const bool is_serial = is_number(word) && (previous == std::string_view::npos ||
                                               is_clone_marker(stem.substr(previous + 1)));
    if (!is_serial && !is_clone_marker(word)) break;
    symbol = stem;
  }
  return symbol;
}

}  // namespace spoor
