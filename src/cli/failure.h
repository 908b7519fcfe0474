// How a command ends badly. Only `cli` throws; the engine never does.
#pragma once

#include <stdexcept>
#include <string>

#include "base/result.h"

namespace spoor::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// Ends the command with one line on standard error.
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

// "spoor: MESSAGE" on standard error, as one line whatever the message holds.
void complain(std::string_view message);

}  // namespace spoor::cli
