// The engine throws nothing, but the standard library's inline functions refer to these in case
// they are misused. Without them, each shared library would carry the whole of exception handling.
#include <cstdlib>

// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {

[[noreturn]] void __throw_out_of_range_fmt(const char* /*format*/, ...) { abort(); }

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

extern "C" [[noreturn]] void __cxa_pure_virtual() { std::abort(); }
