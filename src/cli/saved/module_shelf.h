// The binaries that saved reports and logs refer to.
//
// A fleet's reports may name any number of builds, so each has an arena of its own, and those that
// were used longest ago are closed when the shelf is full. That one is missing is remembered too.
#pragma once

#include <string>
#include <unordered_map>

#include "cli/session.h"

namespace spoor::cli {

struct ShelvedModule {
  std::optional<Arena> arena;  // Unless it is missing.
  Result<Symbolizer*> symbolizer = Error();
  std::string_view why_unnamed;  // For whoever finds out.
  uint64_t number = 0;           // In the order of opening.
  uint64_t first_round = 0;
  uint64_t last_round = 0;
  bool is_pinned = false;
};

class ModuleShelf {
 public:
  explicit ModuleShelf(Session& session) : session_(session) {}

  // It stays until the end of the round. With no build id to go by, a file that is not at its path
  // is taken by its name from the debug folders or from PATH.
  ShelvedModule& borrow(std::string_view path, Bytes build_id);
  // Likewise, but for good.
  Result<Symbolizer*> open(std::string_view path, Bytes build_id);

  // Whether the round should end before more is borrowed.
  bool is_full() const;
  void end_round();
  // How many binaries have been closed. All that was learned from one goes with it.
  uint64_t closed() const { return closed_; }

  // Hands the open binaries to the session, whose finish() must come before the shelf's end.
  void offer_for_indexing();

 private:
  using Modules = std::unordered_map<std::string, ShelvedModule>;

  Result<Symbolizer*> find(Arena& arena, std::string_view path, Bytes build_id);
  void close(Modules::iterator entry);

  Session& session_;
  Modules modules_;
  std::string key_;
  uint64_t round_ = 0;
  uint64_t opened_ = 0;
  uint64_t closed_ = 0;
  uint64_t weight_ = 0;
  size_t found_in_round_ = 0;
};

}  // namespace spoor::cli
