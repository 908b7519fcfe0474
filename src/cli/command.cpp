#include "cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "support/text_writer.h"

namespace spoor::cli {
namespace {

std::string describe(std::string_view subject, const Error& error) {
  Arena arena;
  return std::string(
      concat(arena, subject, subject.empty() ? "" : ": ", error).value_or(error.message));
}

// CLI11 would take a word such as "[a,b]" for a list of its own, so it does not get to see one.
void hide_brackets(CLI::App& app, std::vector<std::string>& words) {
  for (std::string& word : words) {
    if (word.ends_with(']')) word.push_back('\0');
  }
  for (CLI::Option* option : app.get_options()) {
    option->transform([](const std::string& word) { return word.substr(0, word.find('\0')); });
  }
}

}  // namespace

Failure::Failure(std::string_view subject, const Error& error)
    : Failure(describe(subject, error)) {}

void Arguments::flag(const char* names, bool& target, const char* help) {
  app_.add_flag(names, target, help);
}

void Arguments::option(const char* names, const char* value_name, std::string& target,
                       const char* help) {
  app_.add_option(names, target, help)->type_name(value_name);
}

void Arguments::option(const char* names, const char* value_name, uint64_t& target,
                       const char* help) {
  app_.add_option(names, target, help)->type_name(value_name);
}

void Arguments::option(const char* names, const char* value_name, std::vector<std::string>& target,
                       const char* help) {
  app_.add_option(names, target, help)->type_name(value_name)->allow_extra_args(false);
}

void Arguments::required(const char* name, std::string& target, const char* help) {
  app_.add_option(name, target, help)->type_name("")->required();
}

void Arguments::list(const char* name, std::vector<std::string>& target, size_t least,
                     const char* help) {
  app_.add_option(name, target, help)->type_name("")->required(least > 0);
}

void Arguments::command_line(const char* name, std::vector<std::string>& target, const char* help) {
  list(name, target, 1, help);
  app_.positionals_at_end();
}

void Arguments::examples(const char* text) { app_.footer(std::string("Examples:\n") + text); }

int parse_and_run(Command& command, const std::string& name, const char* summary,
                  std::vector<std::string> words) {
  CLI::App app(summary, "spoor " + name);
  Arguments arguments(app);
  command.declare(arguments);
  hide_brackets(app, words);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Failure(std::string(error.what()) + "; see `spoor " + name + " --help`", kUsageError);
  }
  return command.run();
}

}  // namespace spoor::cli
