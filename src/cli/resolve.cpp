// spoor resolve
#include "cli/commands.h"
#include "cli/resolve_addresses.h"
#include "cli/saved/resolve_saved.h"

namespace spoor::cli {
namespace {

class Resolve final : public Command {
  void declare(Arguments& arguments) override {
    arguments.option("-e,--exe", "FILE", binary_, "The binary that the addresses are in");
    arguments.option("-j,--section", "NAME", section_, "Take addresses as offsets in this section");
    arguments.option("--base", "[MODULE=]ADDRESS", bases_,
                     "Where a module was loaded, if the log does not say");
    arguments.optional_operands("INPUT", inputs_,
                                "Reports, logs or addresses (default: standard input)");
    common_.declare_output(arguments);
    common_.declare_search(arguments);
    arguments.examples(
        "  spoor resolve -e ./server 0x1137 serve+0x1c\n"
        "  spoor resolve --debug-dir symbols/ crashes.json\n"
        "  journalctl -u server | spoor resolve");
  }

  int run() override { return binary_.empty() ? run_on_files() : run_on_addresses(); }

  int run_on_files() {
    if (!section_.empty()) throw misuse_of("resolve", "--section needs -e");
    common_.check(inputs_);
    common_.most_threads = SIZE_MAX;
    Session session(common_);
    return resolve_saved(session, {inputs_, bases_, common_.json});
  }

  int run_on_addresses() {
    if (!bases_.empty()) throw misuse_of("resolve", "--base is for logs, not for -e");
    if (inputs_.size() == 1 && inputs_.front() == "-") inputs_.clear();
    common_.check({binary_, inputs_.empty() ? "-" : ""});
    Session session(common_);
    const int status = resolve_addresses(session, {binary_, section_, inputs_, common_.json});
    session.finish();
    return status;
  }

  std::string binary_;
  std::string section_;
  std::vector<std::string> inputs_{"-"};
  std::vector<std::string> bases_;
  CommonOptions common_;
};

}  // namespace

std::unique_ptr<Command> make_resolve_command() { return std::make_unique<Resolve>(); }

}  // namespace spoor::cli
