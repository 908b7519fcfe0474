#include "support/path.h"

namespace spoor {
namespace {

bool is_separator(char character) { return character == '/' || character == '\\'; }

// find_last_of would make a call for each character, and this is asked for every frame.
size_t last_separator_in(std::string_view path) {
  size_t end = path.size();
  while (end != 0 && !is_separator(path[end - 1])) --end;
  return end != 0 ? end - 1 : std::string_view::npos;
}

}  // namespace

bool is_absolute(std::string_view path) {
  const bool has_drive = path.size() >= 3 && path[1] == ':' && is_separator(path[2]);
  return has_drive || (!path.empty() && is_separator(path[0]));
}

std::string_view base_name(std::string_view path) {
  return path.substr(last_separator_in(path) + 1);
}

std::string_view directory_of(std::string_view path) {
  const size_t last = last_separator_in(path);
  if (last == std::string_view::npos) return ".";
  return path.substr(0, last == 0 ? 1 : last);
}

Result<std::string_view> join_path(Arena& arena, std::initializer_list<std::string_view> parts) {
  const std::string_view* first = parts.begin();
  size_t most = 0;
  for (const std::string_view& part : parts) {
    if (is_absolute(part)) {
      first = &part;
      most = 0;
    }
    most += part.size() + 1;
  }
  const std::span<char> text = SPOOR_TRY(arena.uninitialized<char>(most));
  size_t length = 0;
  for (const std::string_view part : std::span(first, parts.end())) {
    if (part.empty()) continue;
    if (length > 0 && !is_separator(text[length - 1])) text[length++] = '/';
    length += part.copy(&text[length], part.size());
  }
  return std::string_view(text.data(), length);
}

}  // namespace spoor
