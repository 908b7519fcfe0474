// spoor run
#include "cli/commands.h"
#include "cli/preload.h"
#include "cli/session.h"

namespace spoor::cli {
namespace {

class Run final : public Command {
  void declare(Arguments& arguments) override {
    program_.declare(arguments);
    arguments.examples(
        "  spoor run -- ./server --port 8080\n"
        "  spoor run --json --output crashes.json -- make test");
  }

  int run() override {
    const os::Ending ending = program_.run("libspoor-crash.so");
    const std::string obstacle = ending.is_crash ? program_.why_not_preloaded() : "";
    if (!obstacle.empty()) {
      complain(program_.words.front() + " " + obstacle +
               ", so it reports its crashes only if it links libspoor itself");
    }
    return os::imitate(ending);
  }

  PreloadedRun program_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<Run>(); }

}  // namespace spoor::cli
