// spoor llvm-symbolizer: the flags, requests and output of LLVM's tool.
//
// Clients wait for a reply to each line, so every line gets one, even if it makes no sense.
#include "cli/commands.h"
#include "cli/line_input.h"
#include "cli/llvm/answerer.h"
#include "cli/ordered_output.h"

namespace spoor::cli {
namespace {

using llvm::Reply;
using llvm::Request;
using llvm::Settings;

class LlvmSymbolizer {
 public:
  explicit LlvmSymbolizer(const Settings& settings)
      : settings_(settings),
        session_(settings.common),
        answerer_(settings, session_),
        defaults_{.binary = settings.build_id.empty() ? settings.binary : settings.build_id,
                  .is_build_id = !settings.build_id.empty()} {}

  int run() {
    const std::optional<Error> failure =
        defaults_.binary.empty() ? std::nullopt : answerer_.failure_to_open(defaults_);
    if (failure) {
      Reply reply{.request = defaults_, .failure = failure};
      reply.request.address = 0;
      if (is_json()) print_as_json({&reply, 1}, false, session_.out());
    } else {
      for_each_batch(settings_.operands, [&](auto lines) { answer(lines); });
    }
    session_.finish();
    return failure ? kFailure : kSuccess;
  }

 private:
  bool is_json() const { return settings_.style == Settings::Style::kJson; }

  void answer(std::span<const std::string_view> lines) {
    std::vector<Request> requests;
    requests.reserve(lines.size());
    for (const std::string_view line : lines) {
      const Request& request = requests.emplace_back(llvm::parse_request(line, defaults_));
      if (request.fault != nullptr) complain("`" + std::string(line) + "`: " + request.fault);
    }
    Arena results;
    const std::span<const Reply> replies = answerer_.answer(requests, results);
    if (is_json() && !settings_.operands.empty())
      return print_as_json(replies, true, session_.out());
    print_in_order(session_, replies.size(), [&](size_t i, TextWriter& out) {
      is_json() ? print_as_json(replies.subspan(i, 1), false, out)
                : llvm::print_text(settings_, replies[i], out);
    });
  }

  void print_as_json(std::span<const Reply> replies, bool is_array, TextWriter& out) const {
    Arena arena;
    StringWriter compact(arena);
    TextWriter& json = settings_.pretty ? compact : out;
    if (is_array) json << '[';
    for (const Reply& reply : replies) {
      llvm::print_json(settings_, reply, &reply == replies.data() ? json : json << ',');
    }
    if (is_array) json << ']';
    llvm::print_indented(compact.text().value_or(""), out);
    out << '\n';
  }

  const Settings& settings_;
  Session session_;
  llvm::Answerer answerer_;
  const Request defaults_;
};

}  // namespace

int llvm_symbolizer(const std::vector<std::string>& words) {
  const Settings settings = llvm::parse_settings(words);
  return settings.notice.empty() ? LlvmSymbolizer(settings).run() : print_notice(settings.notice);
}

}  // namespace spoor::cli
