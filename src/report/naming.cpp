#include "report/naming.h"

#include <algorithm>

#include "binary/hint.h"
#include "report/calls.h"
#include "report/cause.h"
#include "symbols/names.h"

namespace spoor {
namespace {

std::string_view word_for(NameSource source) {
  switch (source) {
    case NameSource::kDwarf: return "dwarf";
    case NameSource::kSymbolTable: return "symbol table";
    case NameSource::kNone: break;
  }
  return {};
}

bool is_fully_named(std::span<const ReportFrame> calls) {
  return std::all_of(calls.begin(), calls.end(), [](const ReportFrame& frame) {
    return !frame.function.empty() && frame.location.line != 0;
  });
}

// What is asked of one module, and what it answers.
struct Lookups {
  Vector<FileAddress> addresses;  // Sorted and distinct by the time they are answered.
  std::span<const Resolution> answers;
  std::string_view why_unnamed;

  const Resolution* answer_for(FileAddress address) const {
    if (answers.empty()) return nullptr;
    const FileAddress* found = std::lower_bound(addresses.begin(), addresses.end(), address);
    return &answers[static_cast<size_t>(found - addresses.begin())];
  }
};

class Namer {
 public:
  Namer(Arena& arena, const Report& report) : arena_(arena), report_(report), demangled_(arena) {}

  Result<Report> run(ModuleOpener open) {
    report_.threads = SPOOR_TRY(arena_.copy(report_.threads));
    report_.leaks = SPOOR_TRY(arena_.copy(report_.leaks));
    report_.modules = SPOOR_TRY(arena_.copy(report_.modules));
    lookups_ = SPOOR_TRY(arena_.uninitialized<Lookups>(report_.modules.size()));
    for (Lookups& lookups : lookups_) new (&lookups) Lookups{Vector<FileAddress>(arena_)};

    SPOOR_TRY(for_each_stack([&](ReportStack& stack) { return collect(stack); }));
    for (size_t index = 0; index < lookups_.size(); ++index) {
      SPOOR_TRY(look_up(index, open));
    }
    SPOOR_TRY(for_each_stack([&](ReportStack& stack) { return rewrite(stack); }));
    if (report_.cause.empty() || has_news_) {
      const std::string_view cause = SPOOR_TRY(describe_cause(arena_, report_));
      if (!cause.empty()) report_.cause = cause;
    }
    return report_;
  }

 private:
  Status for_each_stack(FunctionRef<Status(ReportStack&)> visit) const {
    for (ReportThread& thread : report_.threads) SPOOR_TRY(visit(thread.stack));
    for (ReportLeak& leak : report_.leaks) SPOOR_TRY(visit(leak.stack));
    return {};
  }

  // Null if the calls need no lookup, or lie in no module.
  Lookups* lookups_for(std::span<const ReportFrame> calls) const {
    if (is_fully_named(calls) || report_.module_of(calls.back()) == nullptr) return nullptr;
    return &lookups_[calls.back().module.value_or(0)];
  }

  Status collect(const ReportStack& stack) {
    for (const std::span<const ReportFrame> calls : CallsByAddress(stack.frames)) {
      Lookups* lookups = lookups_for(calls);
      if (lookups != nullptr) SPOOR_TRY(lookups->addresses.push(calls.back().lookup_address()));
    }
    return {};
  }

  Status look_up(size_t index, ModuleOpener open) {
    ReportModule& module = report_.modules[index];
    Lookups& lookups = lookups_[index];
    Vector<FileAddress>& addresses = lookups.addresses;
    if (addresses.empty()) return {};
    std::sort(addresses.begin(), addresses.end());
    addresses.truncate(
        static_cast<size_t>(std::unique(addresses.begin(), addresses.end()) - addresses.begin()));

    const Result<Symbolizer*> symbolizer = open(index);
    if (!symbolizer) {
      if (symbolizer.error().is_out_of_memory()) return symbolizer.error();
      module.hint = lookups.why_unnamed = SPOOR_TRY(concat(arena_, symbolizer.error()));
      return {};
    }
    lookups.answers = SPOOR_TRY((*symbolizer)->resolve(addresses.span(), arena_));
    return explain_gaps(module, lookups, (*symbolizer)->binary());
  }

  static Status explain_gaps(ReportModule& module, Lookups& lookups, Binary& binary) {
    const auto lacks_name = [](const Resolution& answer) {
      return answer.frames.empty() || answer.frames.back().function->name.empty();
    };
    module.hint = {};
    if (std::none_of(lookups.answers.begin(), lookups.answers.end(), lacks_name)) return {};
    module.hint = lookups.why_unnamed = SPOOR_TRY(why_unnamed(binary));
    return {};
  }

  Status rewrite(ReportStack& stack) {
    Vector<ReportFrame> frames(arena_);
    SPOOR_TRY(frames.reserve(stack.frames.size()));
    for (const std::span<const ReportFrame> calls : CallsByAddress(stack.frames)) {
      const Lookups* lookups = lookups_for(calls);
      const Resolution* answer =
          lookups != nullptr ? lookups->answer_for(calls.back().lookup_address()) : nullptr;
      if (answer != nullptr && improves_on(*answer, calls)) {
        SPOOR_TRY(append_calls(frames, calls, *answer));
        has_news_ = true;
      } else {
        SPOOR_TRY(frames.append(calls));
      }
      frames.back().unnamed_because = excuse_for(frames.back(), lookups);
    }
    stack.frames = frames.span();
    return {};
  }

  // This host may know less than the one that made the report.
  static bool improves_on(const Resolution& answer, std::span<const ReportFrame> known) {
    if (answer.frames.empty()) return false;
    if (answer.frames.front().location.line != 0) return true;
    return known.front().location.line == 0 && known.back().function.empty();
  }

  static std::string_view excuse_for(const ReportFrame& frame, const Lookups* lookups) {
    if (!frame.function.empty()) return {};
    if (lookups != nullptr) return lookups->why_unnamed;
    return frame.unnamed_because.empty() ? "the address is in no module" : frame.unnamed_because;
  }

  Status append_calls(Vector<ReportFrame>& frames, std::span<const ReportFrame> known,
                      const Resolution& answer) {
    const ReportFrame& holder = known.back();
    for (const Frame& call : answer.frames) {
      // Calls that were known already keep their values.
      const bool was_known = known.size() == answer.frames.size();
      ReportFrame frame =
          was_known ? known[static_cast<size_t>(&call - answer.frames.data())] : holder;
      frame.omitted_before = &call == &answer.frames.front() ? known.front().omitted_before : 0;
      if (!was_known && &call != &answer.frames.back()) frame = without_name(frame);
      describe_call(frame, answer, call, SPOOR_TRY(demangled(name_to_show(*call.function))));
      SPOOR_TRY(frames.push(frame));
    }
    return {};
  }

  static ReportFrame without_name(ReportFrame frame) {
    frame.function = frame.symbol = frame.named_by = frame.unnamed_because = frame.foreign = {};
    frame.symbol_offset.reset();
    frame.arguments = frame.locals = {};
    frame.frame_info = nullptr;
    return frame;
  }

  Result<std::string_view> demangled(std::string_view name) {
    if (!looks_mangled(name)) return name;
    const auto entry = SPOOR_TRY(demangled_.insert(name, {}));
    if (entry.is_new) *entry.value = SPOOR_TRY(demangle(arena_, name));
    return *entry.value;
  }

  Arena& arena_;
  Report report_;
  std::span<Lookups> lookups_;  // One for each module.
  HashMap<std::string_view, std::string_view> demangled_;
  bool has_news_ = false;
};

}  // namespace

void describe_call(ReportFrame& frame, const Resolution& answer, const Frame& call,
                   std::string_view function) {
  frame.is_inlined = !answer.frames.empty() && &call != &answer.frames.back();
  frame.location = call.location;
  if (!function.empty()) {
    frame.function = function;
    frame.symbol = call.function->name;
    frame.named_by = word_for(call.function->named_by);
  }
  if (!frame.is_inlined && !answer.symbol.name.empty()) {
    frame.symbol = answer.symbol.name;
    frame.symbol_offset = frame.offset.value - answer.symbol.address;
  }
}

Result<Report> name_frames(Arena& arena, const Report& report, ModuleOpener open) {
  return Namer(arena, report).run(open);
}

Status add_warnings(Arena& arena, Report& report, std::span<const std::string_view> messages) {
  Vector<std::string_view> all(arena);
  SPOOR_TRY(all.append(report.warnings));
  for (const std::string_view message : messages) {
    if (std::find(all.begin(), all.end(), message) == all.end()) SPOOR_TRY(all.push(message));
  }
  report.warnings = all.span();
  return {};
}

}  // namespace spoor
