#include "expect.h"
#include "support/json_writer.h"
#include "support/path.h"
#include "support/warnings.h"

namespace spoor {
namespace {

using namespace std::string_view_literals;

template <class... Parts>
std::string text_of(const Parts&... parts) {
  Arena arena;
  return std::string(must(concat(arena, parts...)));
}

TEST(TextWriter, WritesNumbers) {
  EXPECT_EQ(text_of(INT64_MIN, ' ', UINT64_MAX), "-9223372036854775808 18446744073709551615");
  EXPECT_EQ(text_of(Hex{0}, Hex{0xab, 4}, Hex{UINT64_MAX}), "0x00x00ab0xffffffffffffffff");
  EXPECT_EQ(text_of(ByteCount{1023}, ", ", ByteCount{3 * kMiB / 2}), "1023 bytes, 1.5 MiB");
}

TEST(TextWriter, WritesErrors) {
  EXPECT_EQ(text_of(Error::at(16, "bad")), "bad at offset 0x10");
  EXPECT_EQ(text_of(Error::system("cannot open", ENOENT)),
            "cannot open: No such file or directory");
}

TEST(TextWriter, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(text_of(Escaped{"caf\xc3\xa9 \x1b[2J\n"}), "caf\xc3\xa9 \\x1b[2J\\x0a");
  EXPECT_EQ(text_of(Escaped{"\xc2\x9b\xff\xc0\x80"}), "\\xc2\\x9b\\xff\\xc0\\x80");
  for (size_t place = 0; place < 20; ++place) {
    for (const char bad : {'\0', '\x1f', '\x7f', '\x80'}) {
      std::string text(20, '~');
      text[place] = bad;
      EXPECT_EQ(text_of(Escaped{text}).size(), 23U) << place;
    }
  }
}

TEST(JsonWriter, WritesValidJsonWhateverTheBytes) {
  Arena arena;
  StringWriter out(arena);
  JsonWriter json(out);
  json.begin_object()
      .field("a\"", "\\\n\0\x7f\xff\xe2\x82\xac\xed\xa0\x80"sv)
      .key("list")
      .begin_array();
  json.value(-1)
      .value(true)
      .null()
      .begin_object()
      .end_object()
      .value(Hex{31})
      .end_array()
      .end_object();
  EXPECT_EQ(must(out.text()), R"({"a\"":"\\\n\u0000\u007f\ufffd)"
                              "\xe2\x82\xac"
                              R"(\ufffd\ufffd\ufffd","list":[-1,true,null,{},"0x1f"]})");
}

TEST(JsonWriter, EscapesACharacterWhereverItIs) {
  Arena arena;
  const auto written = [&](std::string_view text) {
    StringWriter out(arena);
    JsonWriter(out).value(text);
    const std::string_view quoted = must(out.text());
    return std::string(quoted.substr(1, quoted.size() - 2));
  };
  for (int code = 0; code < 256; ++code) {
    const std::string character(1, static_cast<char>(code));
    for (size_t length = 0; length < 20; ++length) {
      for (size_t at = 0; at <= length; ++at) {
        const std::string before(at, 'a');
        const std::string after(length - at, '~');
        ASSERT_EQ(written(before + character + after), before + written(character) + after);
      }
    }
  }
}

TEST(Path, JoinsFromTheLastAbsolutePart) {
  Arena arena;
  EXPECT_EQ(must(join_path(arena, {"/build/", "", "src", "a.c"})), "/build/src/a.c");
  EXPECT_EQ(must(join_path(arena, {"/build", "/usr/include", "a.h"})), "/usr/include/a.h");
  EXPECT_EQ(must(join_path(arena, {"/build", "C:\\src\\", "a.c"})), "C:\\src\\a.c");
  EXPECT_EQ(directory_of("a.c"), ".");
  EXPECT_EQ(directory_of("/a.c"), "/");
  EXPECT_EQ(base_name("C:\\src\\a.c"), "a.c");
}

TEST(Warnings, DropsRepeatsAndBoundsTheRest) {
  Arena arena;
  Warnings warnings(arena);
  for (size_t i = 0; i < 1000; ++i) warnings.add("unit ", i / 2);
  EXPECT_EQ(warnings.messages()[1], "unit 1");
  EXPECT_EQ(warnings.messages().size(), Warnings::kMaxKept + 1);
  EXPECT_EQ(warnings.messages().back(), "further warnings are left out");
  EXPECT_EQ(error_of(warnings.tolerate(Error::out_of_memory(), "file")), "out of memory");
}

}  // namespace
}  // namespace spoor
