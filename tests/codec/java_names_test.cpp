#include "codec/java_names.h"

#include <string>

#include "codec/demangle.h"
#include "expect.h"

namespace spoor {
namespace {

std::string as_java_writes(std::string_view symbol) {
  Arena arena;
  return std::string(must(demangle(arena, symbol)));
}

TEST(JavaNames, Mangled) {
  EXPECT_EQ(as_java_writes("_ZN16java.lang.String10startsWithEJbPS_i"),
            "java.lang.String.startsWith(java.lang.String, int)");
  EXPECT_EQ(as_java_writes("_ZN5Hello4mainEJvP18java.lang.String[]"),
            "Hello.main(java.lang.String[])");
  EXPECT_EQ(as_java_writes("_ZN3a.B1fEJvbastilfd"),
            "a.B.f(boolean, byte, short, char, int, long, float, double)");
  EXPECT_EQ(as_java_writes("_ZN3a.B1fEJ7boolean4byteS0_"), "a.B.f(byte, boolean)");
  EXPECT_EQ(as_java_writes("_ZN3a.B1fEJP3a.CP3a.DS1_S3_"), "a.B.f(a.D, a.C, a.D)");
  EXPECT_EQ(as_java_writes("_ZN3a.B1BEv"), "a.B.<init>()");
  EXPECT_EQ(as_java_writes("_ZN8Loader_13a.B1fEJvPNS_3a.CE"), "a.B.f(a.C)");
}

TEST(JavaNames, Hashed) {
  const std::string hash = "_" + std::string(40, 'a');
  EXPECT_EQ(as_java_writes("Map$Entry_getKey" + hash), "Map$Entry.getKey");
  EXPECT_EQ(as_java_writes("Map_constructor" + hash), "Map.<init>");
  EXPECT_EQ(as_java_writes("Species_L_copy_all" + hash), "Species_L.copy_all");
  EXPECT_EQ(as_java_writes("Stub_Main_run" + hash + hash), "Stub.Main_run" + hash);
  EXPECT_FALSE(is_java_name("verify_commit" + hash));
}

TEST(JavaNames, OthersAreLeftAlone) {
  for (const char* symbol :
       {"_ZN3lab4sellEi.cold", "_ZN3lab5applyIiEJiEEEvv", "_ZN4a..b4drop17h0123456789abcdefE",
        "_ZN3a.B1fEJvS5_", "_ZN3a.B1fEJvP", "_ZN99999999999999999999a.B1fEJvv", "_ZN3a.B"}) {
    EXPECT_FALSE(is_java_name(symbol)) << symbol;
  }
}

}  // namespace
}  // namespace spoor
