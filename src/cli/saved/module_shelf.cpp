#include "cli/saved/module_shelf.h"

#include "cli/locations.h"
#include "support/path.h"

namespace spoor::cli {

Result<Symbolizer*> ModuleShelf::open(std::string_view path, Bytes build_id) {
  const std::pair key{std::string(path), std::string(as_text(build_id))};
  if (const auto known = opened_.find(key); known != opened_.end()) return known->second;
  const Result<Binary*> binary = find(key.first, SPOOR_TRY(session_.arena().copy(build_id)));
  const Result<Symbolizer*> symbolizer =
      binary ? Symbolizer::create(**binary, session_.symbolizer_options()) : binary.error();
  if (symbolizer) session_.consider_indexing(**symbolizer);
  return opened_.emplace(key, symbolizer).first->second;
}

Result<Binary*> ModuleShelf::find(const std::string& path, Bytes build_id) {
  Finder& finder = session_.finder();
  const auto at = [&](std::string_view place) -> Result<Binary*> {
    return Binary::find(finder, SPOOR_TRY(session_.arena().copy(place)), build_id);
  };
  if (!build_id.empty()) return at(path);

  // A file with a build id leads to its own debug file. A stripped one without can lead nowhere.
  const auto namesakes = SPOOR_TRY(finder.listed_with_name(base_name(path)));
  const Result<Binary*> found = at(path);
  if (found && !(*found)->object().build_id.empty()) return found;
  if (!namesakes.empty()) return Binary::open(finder, namesakes.front());
  if (found) return found;
  const Result<Binary*> program = at(find_on_path(path).native());
  return program ? program : Error::of("the file was not found");
}

}  // namespace spoor::cli
