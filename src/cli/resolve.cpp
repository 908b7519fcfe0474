// spoor resolve
#include "cli/commands.h"
#include "cli/session.h"

namespace spoor::cli {
namespace {

class Resolve final : public Command {
  void declare(Arguments& arguments) override {
    arguments.option("-e,--exe", "FILE", binary_, "The binary that the addresses are in");
    arguments.list("INPUT", inputs_, 0, "Addresses; without any, standard input is read");
    common_.declare_output(arguments);
    common_.declare_search(arguments);
  }

  int run() override {
    Session session(common_);
    or_fail(session.symbolizer_for(binary_), binary_);
    return kSuccess;
  }

  std::string binary_;
  std::vector<std::string> inputs_;
  CommonOptions common_;
};

}  // namespace

std::unique_ptr<Command> make_resolve_command() { return std::make_unique<Resolve>(); }

}  // namespace spoor::cli
