// spoor resolve
#include "cli/commands.h"
#include "cli/resolve_addresses.h"
#include "cli/saved/resolve_saved.h"
#include "cli/saved/saved_input.h"

namespace spoor::cli {
namespace {

class Resolve final : public Command {
  void declare(Arguments& arguments) override {
    arguments.option("-e,--exe", "FILE", binary_, "The binary that the addresses are in");
    arguments.option("-j,--section", "NAME", section_, "Take addresses as offsets in this section");
    arguments.option("--base", "[MODULE=]ADDRESS", bases_,
                     "Where a module was loaded, if the log does not say");
    arguments.list("INPUT", inputs_, 0,
                   "Reports and logs, or with -e addresses; without any, standard input is read");
    common_.declare_output(arguments);
    common_.declare_search(arguments);
    arguments.examples(
        "  spoor resolve -e ./server 0x1137 serve+0x1c\n"
        "  spoor resolve --debug-dir symbols/ crashes.json\n"
        "  journalctl -u server | spoor resolve");
  }

  int run() override {
    if (binary_.empty() && !section_.empty()) throw Failure("--section needs -e", kUsageError);
    if (!binary_.empty() && !bases_.empty())
      throw Failure("--base is for logs, not for -e", kUsageError);
    if (binary_.empty()) {
      refuse_to_overwrite(common_.output, inputs_);
      common_.most_threads = SIZE_MAX;
    }
    Session session(common_);
    if (binary_.empty()) return resolve_saved(session, {inputs_, bases_, common_.json});
    const int status = resolve_addresses(session, {binary_, section_, inputs_, common_.json});
    session.finish();
    return status;
  }

  std::string binary_;
  std::string section_;
  std::vector<std::string> inputs_;
  std::vector<std::string> bases_;
  CommonOptions common_;
};

}  // namespace

std::unique_ptr<Command> make_resolve_command() { return std::make_unique<Resolve>(); }

}  // namespace spoor::cli
