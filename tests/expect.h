// Results in tests.
#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "base/result.h"

namespace spoor {

// The value. An error ends the test, and shows its message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return result.take();
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

}  // namespace spoor
