"""Each frame says what language it is in, from DWARF, from its symbol, and from an index."""
import pytest
from harness import address_of, sh
from symbolizing import frames_at

pytestmark = pytest.mark.sanitized


def languages(address):
    return [(frame["function"], frame.get("language")) for frame in frames_at("prog", address)]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22 -fuse-ld=lld"])
def test_a_call_that_lto_inlined_across_languages(compiler):
    with open("store.c", "w") as c, open("main.cpp", "w") as cpp:
        c.write("volatile int total; void store(void) { total = 7; }")
        cpp.write('extern "C" void store(); int main() { store(); }')
    sh(f"{compiler} -O2 -g -flto -fcf-protection=none store.c main.cpp -o prog")
    for _ in range(2):
        assert languages(address_of("prog", "main")) == [("store", "c"), ("main", "c++")]
        sh("spoor index prog")


def test_with_only_line_tables_a_rust_symbol_gives_the_path():
    sh("clang-22 -O2 -gline-tables-only -xc - -o prog", """
        volatile int total; static void store(void) { total = 7; }
        void sell(void) asm("_RNvCs1234_4shop4sell"); void sell(void) { store(); }
        int main(void) {}""")
    frames = frames_at("prog", address_of("prog", "_RNvCs1234_4shop4sell"))
    assert [frame["function"] for frame in frames] == ["store", "shop::sell"]


@pytest.mark.parametrize("symbol, function, language", [
    ("_ZN4shop4sellEi", "shop::sell(int)", "c++"),
    ("_ZN4shop4sell17h0123456789abcdefE", "shop::sell", "rust"),
    ("_RNvCs1234_4shop4sell", "shop::sell", "rust"),
    ("_ZN8org.Shop4sellEJvi", "org.Shop.sell(int)", "java"),
    ("_RTLD_start", "_RTLD_start", None), ("sell", "sell", None)])
def test_a_symbol_alone(symbol, function, language):
    sh("gcc -xc - -o prog", f'void f(void) asm("{symbol}"); void f(void) {{}} int main(void) {{}}')
    assert languages(address_of("prog", symbol)) == [(function, language)]
