// Where a library's reports go, and in what form. It is settled at start-up, because by the time of
// a report the program may have changed its environment or its folder. Writing is signal-safe.
#pragma once

#include "os/file.h"
#include "report/report.h"
#include "support/arena.h"

namespace spoor {

enum class ReportFormat : uint8_t { kText, kJson };

class Destination {
 public:
  // Takes SPOOR_FORMAT and SPOOR_OUTPUT, or else text on standard error. A value that makes no
  // sense is complained of, there and then.
  void read_environment();

  void set_format(ReportFormat format) { format_ = format; }
  // The file to append to. Empty means standard error, and "-" standard output.
  Status set_path(std::string_view path);

  // A file that cannot be written is complained of, and the report goes to standard error.
  void write(const Report& report, Arena& scratch) const;
  // For when write() has stalled: tries standard error, unless that is what stalled.
  void write_elsewhere(const Report& report, Arena& scratch) const;

 private:
  Status write_to(int descriptor, const Report& report, Arena& scratch) const;

  ReportFormat format_ = ReportFormat::kText;
  size_t path_length_ = 0;
  char path_[os::kMaxPath] = {};
};

}  // namespace spoor
