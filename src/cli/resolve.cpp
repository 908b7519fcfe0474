// spoor resolve
#include "cli/commands.h"
#include "cli/resolve_addresses.h"

namespace spoor::cli {
namespace {

class Resolve final : public Command {
  void declare(Arguments& arguments) override {
    arguments.option("-e,--exe", "FILE", binary_, "The binary that the addresses are in");
    arguments.option("-j,--section", "NAME", section_, "Take addresses as offsets in this section");
    arguments.list("INPUT", inputs_, 0, "Addresses; without any, standard input is read");
    common_.declare_output(arguments);
    common_.declare_search(arguments);
  }

  int run() override {
    Session session(common_);
    const int status = resolve_addresses(session, {binary_, section_, inputs_, common_.json});
    session.finish();
    return status;
  }

  std::string binary_;
  std::string section_;
  std::vector<std::string> inputs_;
  CommonOptions common_;
};

}  // namespace

std::unique_ptr<Command> make_resolve_command() { return std::make_unique<Resolve>(); }

}  // namespace spoor::cli
