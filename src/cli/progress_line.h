// Shows a download on one line of standard error, if that is a terminal, and erases it afterwards.
#pragma once

#include <chrono>

#include "binary/debuginfod.h"

namespace spoor::cli {

class ProgressLine final : public DownloadProgress {
 public:
  void advance(Bytes build_id, uint64_t received, uint64_t total) override;
  void finish() override;

 private:
  std::optional<std::chrono::steady_clock::time_point> drawn_at_;
};

}  // namespace spoor::cli
