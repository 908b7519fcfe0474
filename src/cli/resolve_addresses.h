// spoor resolve -e FILE [ADDRESS...]
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"

namespace spoor::cli {

struct AddressRequest {
  std::string binary;
  std::string section;
  std::vector<std::string> addresses;  // If there are none, standard input has them.
  bool json = false;
};

// What is no address is reported and passed over, and makes the exit status 1.
int resolve_addresses(Session& session, const AddressRequest& request);

}  // namespace spoor::cli
