// What a subcommand of `spoor` provides. Each has a file of its own, and a row in main.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/result.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace spoor::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// Ends the command with one line on standard error. Only `cli` throws; the engine never does.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, int status = kFailure)
      : std::runtime_error(message), status_(status) {}
  // "SUBJECT: ERROR", where the subject is usually a file.
  Failure(std::string_view subject, const Error& error);

  int status() const { return status_; }

 private:
  int status_ = kFailure;
};

template <class T>
T or_fail(Result<T> result, std::string_view subject = {}) {
  if (!result) throw Failure(subject, result.error());
  return result.take();
}

// Declares a command's arguments. It fronts CLI11, which takes too long to compile in every file.
// `names` are as in "-e,--exe"; a name without a dash is positional.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void flag(const char* names, bool& target, const char* help);
  void option(const char* names, const char* value_name, std::string& target, const char* help);
  void option(const char* names, const char* value_name, uint64_t& target, const char* help);
  // It may be given many times, with one value each.
  void option(const char* names, const char* value_name, std::vector<std::string>& target,
              const char* help);
  void required(const char* name, std::string& target, const char* help);
  void list(const char* name, std::vector<std::string>& target, size_t least, const char* help);
  // A program and its arguments: everything from the first word that is not an option of ours.
  void command_line(const char* name, std::vector<std::string>& target, const char* help);
  void examples(const char* text);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  // Returns the exit status.
  virtual int run() = 0;
};

// Parses `words`, which follow the command's name, and runs it.
int parse_and_run(Command& command, const std::string& name, const char* summary,
                  std::vector<std::string> words);

}  // namespace spoor::cli
