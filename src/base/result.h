// Errors as values. Nothing here allocates or throws, so a signal handler may use all of it.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

namespace spoor {

// Why something failed. The caller knows which file it was reading, and adds its name.
struct Error {
  static constexpr uint64_t kNowhere = UINT64_MAX;
  static constexpr char kOutOfMemory[] = "out of memory";

  const char* message = "";    // A string literal.
  uint64_t offset = kNowhere;  // Where in the section or file the fault lies.
  int system_code = 0;         // errno, if the system refused.

  static constexpr Error of(const char* message) { return {message}; }
  static constexpr Error at(uint64_t offset, const char* message) { return {message, offset}; }
  static constexpr Error system(const char* message, int code) { return {message, kNowhere, code}; }
  static constexpr Error out_of_memory() { return {kOutOfMemory}; }

  // Damage is worth a warning and a second try elsewhere; exhaustion is not.
  bool is_out_of_memory() const { return message == kOutOfMemory; }
};

template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T>
  Result(U&& value) requires std::is_convertible_v<U, T>  // NOLINT(*-forwarding-reference-overload)
      : value_(std::in_place, std::forward<U>(value)) {}
  Result(Error error) : error_(error) {}

  explicit operator bool() const { return value_.has_value(); }
  const Error& error() const { return error_; }

  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }
  T value_or(T fallback) const { return value_ ? *value_ : fallback; }
  T take() { return std::move(*value_); }

 private:
  std::optional<T> value_;
  Error error_;
};

// Success is `return {};`.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(error) {}

  explicit operator bool() const { return error_.message == nullptr; }
  const Error& error() const { return error_; }
  void take() const {}

 private:
  Error error_{nullptr};
};

using Status = Result<void>;

}  // namespace spoor

// Yields the value of a Result, or returns its error from the enclosing function.
#define SPOOR_TRY(...)                             \
  __extension__({                                  \
    auto spoor_result = (__VA_ARGS__);             \
    if (!spoor_result) [[unlikely]] {              \
      return ::spoor::Error(spoor_result.error()); \
    }                                              \
    spoor_result.take();                           \
  })
