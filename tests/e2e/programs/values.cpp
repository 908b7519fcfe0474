// Crashes with variables of every kind. A comment `// name = pattern` gives each one's value.
#include <cstdint>
#include <string>
#include <string_view>

#if defined(__clang__)
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define KEEP(value) asm volatile("" : : "g"(value) : "memory")

namespace bank {
enum class Kind : int8_t { kCredit, kDebit = -3 };
enum Access { kRead = 1, kWrite = 2, kClose = 4 };
struct Point {
  int x, y;
};
struct Named {
  const char* name;
};
struct Account : Named {
  unsigned is_open : 1;
  int level : 5;
  Point place;
  short history[2][2];
};
struct Chain {
  struct {
    struct {
      Point deep;
    } c;
  } b;
};
struct Left : virtual Point {};
struct Right : virtual Point {};
struct Both : Left, Right {
  int own = 9;
};
}  // namespace bank

int* volatile nowhere;

// Its arguments are still in their registers.
FRAME void innermost(signed char tiny,    // tiny = -5
                     uint64_t huge,       // huge = 18446744073709551615
                     float ratio,         // ratio = 0.1
                     double rate,         // rate = -1.5e+300
                     bank::Point corner,  // corner = {x = 3, y = -4}
                     bool is_set,         // is_set = true
                     char letter) {       // letter = 65 'A'
  *nowhere = 1;
  KEEP(tiny);
  KEEP(huge);
  KEEP(ratio);
  KEEP(rate);
  KEEP(corner.x);
  KEEP(corner.y);
  KEEP(is_set);
  KEEP(letter);
}

inline __attribute__((always_inline)) void inlined(int count) {  // count = 42
  innermost(-5, UINT64_MAX, 0.1F, -1.5e300, {3, -4}, true, 'A');
  KEEP(count);
}

// clang-format off
FRAME void strings(const char* text,           // text = 0x* "caf\303 \"x\"\n"
                   const char* wild,           // wild = 0x10
                   const std::string& brief,   // brief = 0x* "short"
                   std::string_view part,      // part = "par"
                   const std::string& long_one) {  // long_one = 0x* "xxxxx*xxxxx"...
  bank::Account account{{"ann"}, 1, -7, {1, 2}, {{1, 2}, {3, 4}}};  // account = {name = 0x* "ann", is_open = 1, level = -7, place = {x = 1, y = 2}, history = {{1, 2}, {3, 4}}}
  bank::Kind kind = bank::Kind::kDebit;        // kind = kDebit
  auto stray = static_cast<bank::Kind>(-9);    // stray = -9
  auto flags = static_cast<bank::Access>(5);   // flags = kRead | kClose
  char buffer[8] = "hi";                       // buffer = "hi"
  int many[100] = {1};                         // many = {1, 0, *, 0, ...}
  long double precise = -2.25L;                // precise = -2.25
  bank::Chain chain{};                         // chain = {b = {c = {deep = {...}}}}
  int (*callback)(char) = nullptr;             // callback = 0x0
  __int128 wide = -(__int128{1} << 100);       // wide = -1267650600228229401496703205376
  int bank::Point::*member = &bank::Point::y;  // member = &Point::y
  bank::Both both;                             // both = {x = 5, y = 6, own = 9}
  both.x = 5; both.y = 6;
  KEEP(&wide); KEEP(&member); KEEP(&both);
  KEEP(&account); KEEP(&kind); KEEP(&stray); KEEP(&flags); KEEP(&buffer);
  KEEP(&many); KEEP(&precise); KEEP(&chain); KEEP(&callback);
  {
    int nested = 11;                           // nested = 11
    KEEP(&nested);
    inlined(42);
  }
  {
    int out_of_scope = 12;
    KEEP(&out_of_scope);
  }
  KEEP(text);
  KEEP(wild);
  KEEP(&brief);
  KEEP(part.data());
  KEEP(part.size());
  KEEP(&long_one);
}
// clang-format on

int main() {
  strings("caf\303 \"x\"\n", reinterpret_cast<const char*>(16), "short",
          std::string_view("partial", 3), std::string(1000, 'x'));
}
