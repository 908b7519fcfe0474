// Gives main() its arguments in UTF-8. The C library's are in the ANSI code page, which cannot
// spell every path. A program that has this file is linked with -municode.
#include <string>
#include <vector>

#include "os/windows/native_text.h"

int narrow_main(int count, char** words) asm("main");

// cmd.exe leaves wildcards to the program.
extern "C" {
int _dowildcard = -1;
}

extern "C" int wmain(int count, wchar_t** wide_words) {
  std::vector<std::string> texts;
  for (const std::wstring_view wide : std::span(wide_words, static_cast<size_t>(count))) {
    std::string& text = texts.emplace_back(3 * wide.size(), '\0');
    text.resize(spoor::os::to_utf8(wide, text).size());
  }
  std::vector<char*> words(texts.size() + 1);
  std::ranges::transform(texts, words.begin(), [](std::string& text) { return text.data(); });
  return narrow_main(count, words.data());
}
