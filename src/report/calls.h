// Walks a stack by address: each step yields the inlined calls there, then the one that holds them.
#pragma once

#include "report/report.h"

namespace spoor {

class CallsByAddress {
 public:
  explicit CallsByAddress(std::span<const ReportFrame> frames) : rest_(frames) {}

  std::span<const ReportFrame> operator*() const {
    size_t count = 1;
    while (count < rest_.size() && rest_[count - 1].is_inlined) ++count;
    return rest_.first(count);
  }

  void operator++() { rest_ = rest_.subspan((**this).size()); }
  bool operator!=(std::nullptr_t) const { return !rest_.empty(); }

  CallsByAddress begin() const { return *this; }
  static std::nullptr_t end() { return nullptr; }

 private:
  std::span<const ReportFrame> rest_;
};

}  // namespace spoor
