// Names the frames of many reports, which mostly ask about the same few addresses.
//
// A round has three steps: note() each report, look_up() all that is new, and then have the reports
// named(). Only the last is much work, and it changes nothing, so all threads may do it at once.
#pragma once

#include <memory>
#include <vector>

#include "cli/name_cache.h"
#include "cli/saved/module_shelf.h"
#include "report/report.h"

namespace spoor::cli {

class AnswerMemo {
 public:
  // For each module of a report. Null where nothing is asked.
  using Modules = std::span<ShelvedModule*>;

  explicit AnswerMemo(ModuleShelf& shelf) : shelf_(shelf) {}

  // Forgets everything if it is much, or if the shelf has closed a binary.
  void begin_round();
  Modules note(const Report& report, Arena& arena);
  void look_up();
  Result<Report> named(const Report& report, Modules modules, Arena& arena) const;

 private:
  class Supply;

  struct Question {
    ShelvedModule* module;
    FileAddress address;

    friend bool operator==(const Question&, const Question&) = default;
    friend uint64_t hash_of(const Question& question) {
      return mix(spoor::hash_of(question.module), question.address.value);
    }
  };

  struct Known {
    Arena arena;
    HashMap<Question, const Resolution*> answers{arena};
    NameCache names;
  };

  void look_up_in(ShelvedModule& module, std::span<const FileAddress> addresses);

  ModuleShelf& shelf_;
  std::unique_ptr<Known> known_;
  uint64_t closed_ = 0;
  std::vector<Question> unanswered_;
};

}  // namespace spoor::cli
