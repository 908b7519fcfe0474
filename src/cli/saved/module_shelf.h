// The binaries that saved reports and logs refer to. Each is looked for once.
#pragma once

#include <map>
#include <string>

#include "cli/session.h"

namespace spoor::cli {

class ModuleShelf {
 public:
  explicit ModuleShelf(Session& session) : session_(session) {}

  // With no build id to go by, a file that is not at its path is taken by its name from the debug
  // folders or from PATH.
  Result<Symbolizer*> open(std::string_view path, Bytes build_id);

 private:
  Result<Binary*> find(const std::string& path, Bytes build_id);

  Session& session_;
  std::map<std::pair<std::string, std::string>, Result<Symbolizer*>> opened_;
};

}  // namespace spoor::cli
