// spoor resolve [REPORT|LOG...]
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"

namespace spoor::cli {

struct SavedRequest {
  std::vector<std::string> files;  // "-" is standard input.
  std::vector<std::string> bases;
  bool json = false;
};

// A file or a report that cannot be read is complained of and passed over, and makes the status 1.
// It finishes the session.
int resolve_saved(Session& session, const SavedRequest& request);

}  // namespace spoor::cli
