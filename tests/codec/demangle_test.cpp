#include "codec/demangle.h"

#include "expect.h"
#include "os/stack.h"

namespace spoor {
namespace {

std::string demangled(const std::string& name) {
  Arena arena;
  return std::string(must(demangle(arena, name)));
}

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST(Demangle, ReadsCpp) {
  EXPECT_EQ(demangled("_ZNK3lab3BoxIiE3midEv"), "lab::Box<int>::mid() const");
  EXPECT_EQ(demangled("_Z1fi@@LIB_1"), "f(int)@@LIB_1");
}

// A later libiberty reads these whole, so only what both give is compared.
TEST(Demangle, ReadsWhatPrecedesClangsConstraints) {
  for (const auto& [name, known] : {
           std::pair("_ZNSt4pairIiiEC2IiiTnNSt9enable_ifIXLb1EEbE4typeELb1EEEOT_OT0_",
                     "std::pair<int, int>::pair<int, int, "),
           std::pair("_ZNK5QList3getITk5SmalliEEvT_", "QList::get<"),
           std::pair("_Z5twiceI3BoxIiEQ5SmallIT_EEvS2_", "twice<Box<int>"),
           std::pair("_ZNK3BoxIiE3getEvQ5SmallIT_E", "Box<int>::get() const"),
           std::pair("_Z4sendI3IRQTk5SmalliEvT_T0_", "send<IRQ, "),
           std::pair("_Z4postI8RabbitMQQ5SmallIT_EEvS1_", "post<RabbitMQ"),
           std::pair("_ZN3BoxIiE3putERK3VecIiE5ValTyQ5SmallIT_E",
                     "Box<int>::put(Vec<int> const&, ValTy)"),
       }) {
    EXPECT_NE(demangled(name).find(known), std::string::npos) << demangled(name);
  }
}

TEST(Demangle, LeavesOtherNamesAlone) {
  for (const char* name : {"", "main", "i", "_Z", "_Z9short", "_Rubbish", "_ZN1AIiE2aTn", "_Z1fQ"})
    EXPECT_EQ(demangled(name), name);
}

#if SPOOR_HAVE_LIBIBERTY

TEST(Demangle, ReadsBothRustManglings) {
  EXPECT_EQ(demangled("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE"),
            "core::ptr::drop_in_place<u8>");
  EXPECT_EQ(demangled("_RINvNtCs1234_5crate4list3sumjE"), "crate::list::sum::<usize>");
}

TEST(Demangle, ReadsLongNamesUpToTheLimit) {
  EXPECT_EQ(demangled("_Z1f" + repeated("3Foo", 500)), "f(" + repeated("Foo, ", 499) + "Foo)");
  const std::string wide = repeated("x", 9000);
  EXPECT_EQ(demangled("_ZN2ns9000" + wide + "Ev"), "ns::" + wide + "()");
  const std::string too_long = "_Z20000" + repeated("x", 20000) + "v";
  EXPECT_EQ(demangled(too_long), too_long);
}

// libiberty takes stack for each pair of a template and a reference to a parameter: 75 MiB here.
TEST(Demangle, ReadsNamesThatNeedQuadraticStack) {
  const std::string group = "S_I" + repeated("RT_", 51) + repeated("S_IE", 51) + "E";
  const std::string plain = "f<" + repeated("int&, ", 51) + repeated("f<>, ", 50) + "f<> >";
  EXPECT_EQ(demangled("_Z1fIiEv" + repeated(group, 43)),
            "void f<int>(" + repeated(plain + ", ", 42) + plain + ")");
}

#endif

TEST(Demangle, NeedsNoMoreOfTheCallersStackThanItSays) {
  for (size_t count = 40; count < 400; count += 20) {
    for (const std::string& name :
         {"_Z1f" + repeated("P", count) + "i", "_Z1f" + repeated("i", 3 * count),
          "_Z1fIiEv" + repeated("RT_", count / 2) + repeated("S_IE", count / 2),
          std::string("_RINvC1a1fB_E")}) {
      std::string result;
      must(os::call_on_new_stack(kDemangleStack, [&] { result = demangled(name); }));
      EXPECT_EQ(result, demangled(name));
    }
  }
}

TEST(Demangle, SurvivesNamesMadeToExhaustIt) {
  const std::string deep = "_Z1f" + repeated("P", kMaxMangledLength - 5) + "i";
  EXPECT_EQ(demangled(deep), deep);

  // Each parameter is a pair of the one before, so the text doubles with every ten characters.
  std::string doubling = "_Z1f1AIiiE";
  for (const char previous : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    doubling += std::string("S_IS") + previous + "_S" + previous + "_E";
  }
  EXPECT_EQ(demangled(doubling.substr(0, 20)), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  EXPECT_EQ(demangled(doubling), doubling);
}

TEST(WithoutSuffixes, DropsWhatOptimizersAppend) {
  for (const char* symbol :
       {"f", "f.cold", "f.lto_priv.0", "f.part.0.isra.12.cold", "f.llvm.8812", "f.0", "f@@V_1",
        "f.__part.3", "f.cold.1", "f.0.isra.0", "f.constprop.0.lto_priv.1"}) {
    EXPECT_EQ(without_suffixes(symbol), "f") << symbol;
  }
  for (const char* symbol :
       {"main.main", "main.f.func1.2", "runtime.clone", "main.part", "main.init.0", ".text"})
    EXPECT_EQ(without_suffixes(symbol), symbol);
}

}  // namespace
}  // namespace spoor
