#include "os/windows/native_text.h"

#include <algorithm>

namespace spoor::os {
namespace {

constexpr std::wstring_view kKernelPrefix = LR"(\??\)";
constexpr std::wstring_view kNetworkPrefix = LR"(\??\UNC)";

int size_of(const auto& range) { return static_cast<int>(range.size()); }

wchar_t to_lower(wchar_t letter) {
  return letter >= L'A' && letter <= L'Z' ? static_cast<wchar_t>(letter - L'A' + L'a') : letter;
}

// "C:" or "\\server\share". Empty if the path has neither.
std::wstring_view root_of(std::wstring_view path) {
  if (path.size() >= 2 && path[1] == L':') return path.substr(0, 2);
  if (!path.starts_with(LR"(\\)")) return {};
  const size_t share = path.find(L'\\', 2);
  return share == std::wstring_view::npos ? path : path.substr(0, path.find(L'\\', share + 1));
}

}  // namespace

std::wstring_view to_utf16(std::string_view text, std::span<wchar_t> buffer) {
  const auto convert = [&](UINT code_page, DWORD flags) {
    return static_cast<size_t>(MultiByteToWideChar(code_page, flags, text.data(), size_of(text),
                                                   buffer.data(), size_of(buffer)));
  };
  const size_t length = convert(CP_UTF8, MB_ERR_INVALID_CHARS);
  return {buffer.data(), length != 0 ? length : convert(CP_ACP, 0)};
}

std::string_view to_utf8(std::wstring_view text, std::span<char> buffer) {
  const int length = WideCharToMultiByte(CP_UTF8, 0, text.data(), size_of(text), buffer.data(),
                                         size_of(buffer), nullptr, nullptr);
  return {buffer.data(), std::min(static_cast<size_t>(length), buffer.size())};
}

bool equals_in_any_case(std::wstring_view text, std::string_view ascii) {
  return std::ranges::equal(text, ascii, [](wchar_t wide, char narrow) {
    return to_lower(wide) == to_lower(static_cast<uint8_t>(narrow));
  });
}

NativePath::NativePath(std::string_view path) {
  wchar_t buffer[kMaxPath];
  const std::wstring_view wide = to_utf16(path, buffer);
  std::replace(buffer, buffer + wide.size(), L'/', L'\\');
  if (wide.starts_with(kKernelPrefix) || wide.starts_with(LR"(\Device\)")) {
    append(wide);
  } else if (equals_in_any_case(wide.substr(wide.rfind(L'\\') + 1), "nul")) {
    append(LR"(\??\NUL)");
  } else if (!wide.empty()) {
    resolve(wide);
  }
  if (is_too_long_) length_ = 0;
}

void NativePath::resolve(std::wstring_view path) {
  const ParametersLock lock;
  const std::wstring_view folder = view_of(process_block().parameters->working_directory);
  const std::wstring_view root = root_of(path);
  const std::wstring_view rest = path.substr(root.size());
  const bool is_on_this_drive =
      root.empty() || (root.ends_with(L':') && to_lower(root[0]) == to_lower(folder[0]));
  start_at(root.empty() ? root_of(folder) : root);
  if (is_on_this_drive && !rest.starts_with(L'\\')) descend(folder.substr(root_of(folder).size()));
  descend(rest);
  if (length_ == root_length_) append(LR"(\)");  // Without it, this is the volume itself.
}

void NativePath::start_at(std::wstring_view root) {
  if (root.starts_with(LR"(\\?\)") || root.starts_with(LR"(\\.\)")) {
    root.remove_prefix(kKernelPrefix.size());
  }
  const bool is_on_network = root.starts_with(L'\\');
  append(is_on_network ? kNetworkPrefix : kKernelPrefix);
  append(root.substr(is_on_network ? 1 : 0));
  root_length_ = length_;
}

void NativePath::descend(std::wstring_view path) {
  while (!path.empty()) {
    const std::wstring_view part = path.substr(0, path.find(L'\\'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part == L"..") {
      length_ = std::max(std::wstring_view(text_, length_).rfind(L'\\'), root_length_);
    } else if (!part.empty() && part != L".") {
      append(LR"(\)");
      append(part);
    }
  }
}

void NativePath::append(std::wstring_view text) {
  is_too_long_ |= text.size() >= std::size(text_) - length_;
  if (!is_too_long_) length_ += text.copy(text_ + length_, text.size());
}

const wchar_t* NativePath::for_win32() {
  text_[1] = L'\\';
  text_[length_] = L'\0';
  return text_;
}

std::wstring_view NativePath::for_people() {
  const std::wstring_view text(text_, length_);
  if (text.starts_with(kNetworkPrefix)) {
    text_[kNetworkPrefix.size() - 1] = L'\\';
    return text.substr(kNetworkPrefix.size() - 1);
  }
  return text.substr(text.starts_with(kKernelPrefix) ? kKernelPrefix.size() : 0);
}

}  // namespace spoor::os
