// Where the requests of --break lead in each binary, and what to say of one that leads nowhere.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/session.h"
#include "report/inspection.h"
#include "symbols/code_places.h"

namespace spoor::cli {

struct BreakPlace {
  CodePlace code;
  std::string_view request;  // Empty where the loader announces a change to its libraries.
};

class BreakFinder {
 public:
  BreakFinder(Inspector& inspector, std::vector<std::string> requests)
      : inspector_(inspector), requests_(std::move(requests)) {}

  // Each build is searched once.
  std::span<const BreakPlace> places_in(ModuleBinaries& binaries, const Module& module);

  // Complains of each request that no binary so far has met, with the nearest names.
  void complain_of_unmet() const;

 private:
  std::string nearest_names(const std::string& request) const;

  Inspector& inspector_;
  const std::vector<std::string> requests_;
  std::map<std::string, std::vector<BreakPlace>> places_;
  std::vector<Symbolizer*> searched_;
  std::set<std::string_view> met_;
};

}  // namespace spoor::cli
