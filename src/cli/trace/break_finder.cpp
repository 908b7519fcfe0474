#include "cli/trace/break_finder.h"

#include <numeric>

#include "support/path.h"
#include "symbols/plain_names.h"

namespace spoor::cli {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < b.size(); ++at) {
      const size_t best =
          std::min({row[at] + 1, row[at + 1] + 1, diagonal + (letter == b[at] ? 0 : 1)});
      diagonal = std::exchange(row[at + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::span<const BreakPlace> BreakFinder::places_in(ModuleBinaries& binaries, const Module& module) {
  const auto [entry, is_new] =
      places_.try_emplace(std::string(module.path).append(as_text(module.build_id)));
  std::vector<BreakPlace>& places = entry->second;
  const bool is_ours = base_name(module.path).starts_with("libspoor-");
  Binary* binary = is_new && !is_ours ? or_fail(binaries.of(module)) : nullptr;
  if (binary == nullptr) return places;

  Symbolizer& symbolizer = *searched_.emplace_back(or_fail(inspector_.symbolizer_of(*binary)));
  if (const auto hook = or_fail(symbolizer.find_symbol("_dl_debug_state")))
    places.push_back({{*hook}});
  for (const std::string& request : requests_) {
    Arena scratch;
    const std::span<const CodePlace> found = or_fail(find_code(symbolizer, request, scratch));
    if (found.empty()) continue;
    met_.insert(request);
    for (const CodePlace& code : found) {
      if (!code.is_indirect) places.push_back({code, request});
    }
    if (std::ranges::all_of(found, &CodePlace::is_indirect)) {
      complain("--break " + request + ": " + std::string(base_name(module.path)) +
               " chooses among several functions for it, so calls to it are not reported; name "
               "the one for this processor");
    }
  }
  return places;
}

void BreakFinder::complain_of_unmet() const {
  for (const std::string& request : requests_) {
    if (met_.contains(request)) continue;
    complain(
        "--break " + request + ": " +
        (is_source_line(request)
             ? "no code that was loaded has that line; it may have none, or be built without -g"
             : "no such function was loaded" + nearest_names(request)));
  }
}

std::string BreakFinder::nearest_names(const std::string& request) const {
  constexpr size_t kShown = 3;
  const std::string_view wanted = last_component(request);
  const size_t furthest = std::max<size_t>(2, wanted.size() / 3);
  std::set<std::pair<size_t, std::string>> nearest;
  for (Symbolizer* symbolizer : searched_) {
    or_fail(for_each_function_name(*symbolizer, [&](std::string_view name) {
      const std::string_view own = last_component(name);
      if (own.size() > wanted.size() + furthest) return;
      const size_t distance = edit_distance(wanted, own);
      if (distance <= furthest) nearest.emplace(distance, name);
      if (nearest.size() > kShown) nearest.erase(std::prev(nearest.end()));
    }));
  }
  std::string text;
  for (const auto& [distance, name] : nearest)
    text += (text.empty() ? "; the nearest: " : ", ") + name;
  return text;
}

}  // namespace spoor::cli
