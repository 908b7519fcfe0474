// Between the engine's UTF-8 and what Windows takes. Nothing here touches the heap.
#pragma once

#include <span>
#include <string_view>

#include "os/file.h"
#include "os/windows/nt.h"

namespace spoor::os {

// Each is empty if the buffer is too small. Text that is not UTF-8 is taken to be in the ANSI code
// page, as what a program gets in `argv` is.
std::wstring_view to_utf16(std::string_view text, std::span<wchar_t> buffer);
std::string_view to_utf8(std::wstring_view text, std::span<char> buffer);

// As Windows compares the names of variables and devices.
bool equals_in_any_case(std::wstring_view text, std::string_view ascii);

// A path made absolute and plain, which is all that the kernel understands. It may be longer than
// Win32's 260 characters. Ask an object for one form only.
class NativePath {
 public:
  explicit NativePath(std::string_view path);

  // Both are empty if the path is, or if it is too long.
  UNICODE_STRING for_kernel() { return {bytes(), bytes(), text_}; }  // \??\C:\folder\file
  const wchar_t* for_win32();                                        // \\?\C:\folder\file

  // As people write it.
  std::wstring_view for_people();

 private:
  USHORT bytes() const { return static_cast<USHORT>(length_ * sizeof(wchar_t)); }

  void resolve(std::wstring_view path);
  void start_at(std::wstring_view root);
  void descend(std::wstring_view path);
  void append(std::wstring_view text);

  wchar_t text_[kMaxPath];
  size_t length_ = 0;
  size_t root_length_ = 0;  // What no `..` can undo.
  bool is_too_long_ = false;
};

}  // namespace spoor::os
