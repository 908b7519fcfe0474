// A thrown object follows a header that ends in the unwinder's own record. What precedes that
// record differs between libraries and machines, so it is found by the signature it begins with.
#include "os/thrown.h"

#include <unwind.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/bytes.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] void* __cxa_get_globals();

namespace spoor::os {
namespace {

using Word = const void*;

// "GNUCC++" or "CLNGC++", and 1 if this header only refers to another, as after rethrow_exception.
std::string_view signature_at(const Word* place, std::span<char, 8> buffer) {
  std::memcpy(buffer.data(), place, buffer.size());
  if (buffer[1] == '+') std::reverse(buffer.begin(), buffer.end());  // It was stored as a number.
  return {buffer.data(), buffer.size()};
}

Thrown thrown_with(const Word* header) {
  constexpr size_t kMaxWords = 16;
  constexpr size_t kRecordWords = sizeof(_Unwind_Exception) / sizeof(Word);
  for (size_t at = 0; header != nullptr && at < kMaxWords; ++at) {
    char buffer[8];
    const std::string_view signature = signature_at(header + at, buffer);
    const bool is_llvm = signature.starts_with("CLNGC++");
    if (!is_llvm && !signature.starts_with("GNUCC++")) continue;

    // libc++abi has the reference first where pointers are 64 bits wide, and else last.
    const size_t type_at = is_llvm && sizeof(Word) == 8 ? 2 : 0;
    const size_t reference_at = !is_llvm ? 0 : type_at != 0 ? 1 : at - 1;
    const size_t header_words = at + kRecordWords;
    const Word* object = signature.back() == 1 ? static_cast<const Word*>(header[reference_at])
                                               : header + header_words;
    return {.object = object, .type = (object - header_words)[type_at]};
  }
  return {};
}

}  // namespace

Thrown thrown_in_this_thread() {
  const auto address = reinterpret_cast<uintptr_t>(&__cxa_get_globals);
  return address != 0 ? thrown_according_to(address) : Thrown();
}

Thrown thrown_according_to(uintptr_t get_globals) {
#ifdef __thumb__
  get_globals |= 1;  // Symbol tables are read without this mark.
#endif
  // The globals begin with the latest exception that was caught, which std::terminate does too.
  return thrown_with(*reinterpret_cast<const Word** (*)()>(get_globals)());
}

}  // namespace spoor::os
