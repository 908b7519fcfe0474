#include "cli/failure.h"

#include "os/file.h"
#include "support/text_writer.h"

namespace spoor::cli {
namespace {

std::string describe(std::string_view subject, const Error& error) {
  Arena arena;
  return std::string(
      concat(arena, subject, subject.empty() ? "" : ": ", error).value_or(error.message));
}

}  // namespace

Failure::Failure(std::string_view subject, const Error& error)
    : Failure(describe(subject, error)) {}

void complain(std::string_view message) {
  char buffer[4 * kKiB];
  FileWriter(os::kStandardError, buffer) << "spoor: " << Escaped{message} << '\n';
}

}  // namespace spoor::cli
