#include "cli/saved/answer_memo.h"

#include "binary/hint.h"
#include "report/naming.h"

namespace spoor::cli {

class AnswerMemo::Supply final : public NameSupply {
 public:
  Supply(Known& known, Modules modules) : known_(known), modules_(modules) {}

  Result<std::span<const Resolution>> resolve(size_t module, std::span<const FileAddress> addresses,
                                              Arena& results) override {
    SPOOR_TRY(modules_[module]->symbolizer);
    const auto answers = SPOOR_TRY(results.uninitialized<Resolution>(addresses.size()));
    for (size_t index = 0; index < addresses.size(); ++index) {
      answers[index] = **known_.answers.find({modules_[module], addresses[index]});
    }
    return answers;
  }

  Result<std::string_view> why_unnamed(size_t module) override {
    return modules_[module]->why_unnamed;
  }

  Result<std::string_view> demangled(std::string_view name) override {
    return known_.names.demangled(name);
  }

 private:
  Known& known_;
  Modules modules_;
};

void AnswerMemo::begin_round() {
  constexpr size_t kMostRemembered = 24 * kMiB;  // Over a hundred thousand answers.
  const bool is_stale = std::exchange(closed_, shelf_.closed()) != shelf_.closed();
  if (!known_ || is_stale || known_->arena.footprint() > kMostRemembered) {
    known_ = std::make_unique<Known>();
  }
}

AnswerMemo::Modules AnswerMemo::note(const Report& report, Arena& arena) {
  const Modules modules = or_fail(arena.array<ShelvedModule*>(report.modules.size()));
  or_fail(for_each_lookup(report, [&](size_t index, FileAddress address) -> Status {
    ShelvedModule*& module = modules[index];
    if (module == nullptr) {
      module = &shelf_.borrow(report.modules[index].path, report.modules[index].build_id);
    }
    if (module->symbolizer && SPOOR_TRY(known_->answers.insert({module, address}, nullptr)).is_new)
      unanswered_.push_back({module, address});
    return {};
  }));
  return modules;
}

void AnswerMemo::look_up() {
  std::ranges::sort(unanswered_, {}, [](const Question& each) { return each.module->number; });
  std::vector<FileAddress> addresses;
  for (auto next = unanswered_.begin(); next != unanswered_.end(); addresses.clear()) {
    ShelvedModule* module = next->module;
    for (; next != unanswered_.end() && next->module == module; ++next) {
      addresses.push_back(next->address);
    }
    look_up_in(*module, addresses);
  }
  unanswered_.clear();
}

void AnswerMemo::look_up_in(ShelvedModule& module, std::span<const FileAddress> addresses) {
  Symbolizer& symbolizer = **module.symbolizer;
  const auto answers = or_fail(symbolizer.resolve(addresses, known_->arena));
  for (size_t index = 0; index < addresses.size(); ++index) {
    *known_->answers.find({&module, addresses[index]}) = &answers[index];
  }
  const auto has_gap = [](const Resolution& answer) {
    return lacks_name(answer) || answer.frames.front().location.line == 0;
  };
  if (module.why_unnamed.empty() && std::ranges::any_of(answers, has_gap)) {
    module.why_unnamed = or_fail(why_unnamed(symbolizer.binary()));
  }
}

Result<Report> AnswerMemo::named(const Report& report, Modules modules, Arena& arena) const {
  Supply supply(*known_, modules);
  return name_frames(arena, report, supply);
}

}  // namespace spoor::cli
