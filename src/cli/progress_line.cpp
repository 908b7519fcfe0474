#include "cli/progress_line.h"

namespace spoor::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";
constexpr std::chrono::milliseconds kRedrawInterval{100};
// A line that wraps could not be erased.
constexpr size_t kIdBytesShown = 6;

}  // namespace

void ProgressLine::advance(Bytes build_id, uint64_t received, uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (drawn_at_ && now - *drawn_at_ < kRedrawInterval) return;
  if (!os::is_terminal(os::kStandardError)) return;
  drawn_at_ = now;

  char buffer[128];
  FileWriter out(os::kStandardError, buffer);
  out << kEraseLine << "spoor: downloading build "
      << HexBytes{build_id.first(std::min(build_id.size(), kIdBytesShown))} << "...";
  if (total >= kMiB) {
    out << ' ' << received * 100 / total << "% of " << total / kMiB << " MiB";
  } else if (received >= kMiB) {
    out << ' ' << received / kMiB << " MiB";
  }
}

void ProgressLine::finish() {
  if (drawn_at_) (void)os::write_all(os::kStandardError, kEraseLine);
  drawn_at_.reset();
}

}  // namespace spoor::cli
