#include "cli/saved/resolve_saved.h"

#include "cli/ordered_output.h"
#include "cli/saved/saved_input.h"
#include "report/json.h"
#include "report/text.h"

namespace spoor::cli {
namespace {

std::vector<GivenBase> parse_bases(const std::vector<std::string>& texts) {
  std::vector<GivenBase> bases(texts.size());
  std::transform(texts.begin(), texts.end(), bases.begin(), GivenBase::parse);
  return bases;
}

}  // namespace

int resolve_saved(Session& session, const SavedRequest& request) {
  const TextStyle style = session.out_style();
  bool has_printed = false;
  const auto print_round = [&](const ReportBatch::Round& round) {
    const auto print = [&](size_t index, TextWriter& out, Arena& scratch) {
      const Report report = round.named(index, scratch);
      if (request.json) return print_json(out, report);
      if (has_printed || index != 0) out << '\n';
      const std::string_view prefix = without_tail(round.items[index]->origin.prefix);
      if (!prefix.empty()) out << prefix << '\n';
      print_text(out, scratch, style, report);
    };
    print_in_order(session, round.items.size(), ReportBatch::Round::kItemsPerJob, print);
    has_printed = true;
  };

  ModuleShelf shelf(session);
  LogFiller log(session, shelf, parse_bases(request.bases), request.json);
  // On a terminal the reports themselves show the progress.
  const SavedInputOptions options{.log = &log, .shows_progress = !session.out_is_terminal()};
  const int status = SavedInput(session, shelf, options, print_round).read(request.files);
  shelf.offer_for_indexing();
  session.finish();
  return status;
}

}  // namespace spoor::cli
