#include "report/destination.h"

#include "os/environment.h"
#include "os/self.h"
#include "report/json.h"
#include "report/text.h"
#include "support/path.h"

namespace spoor {
namespace {

constexpr std::string_view kOutputPath = "-";

void complain(const auto&... parts) {
  char buffer[256];
  FileWriter out(os::kStandardError, buffer);
  ((out << "spoor: ") << ... << parts) << '\n';
}

}  // namespace

void Destination::read_environment() {
  const std::string_view format = os::environment_variable("SPOOR_FORMAT");
  format_ = format == "json" ? ReportFormat::kJson : ReportFormat::kText;
  if (!format.empty() && format != "json" && format != "text") {
    complain("SPOOR_FORMAT is `", Escaped{format}, "`, not `text` or `json`; using text");
  }
  if (const Status set = set_path(os::environment_variable("SPOOR_OUTPUT")); !set) {
    complain("SPOOR_OUTPUT: ", set.error());
  }
}

Status Destination::set_path(std::string_view path) {
  path_length_ = 0;
  if (path.empty()) return {};
  size_t length = is_absolute(path) || path == kOutputPath
                      ? 0
                      : os::working_directory(path_).value_or({}).size();
  if (length + 1 + path.size() >= sizeof path_) return Error::of("the path is too long");
  if (length > 0) path_[length++] = '/';
  path_length_ = length + path.copy(path_ + length, path.size());
  return {};
}

void Destination::write(const Report& report, Arena& scratch) const {
  if (path_length_ != 0) {
    const std::string_view path(path_, path_length_);
    const Status written = [&]() -> Status {
      if (path == kOutputPath) return write_to(os::kStandardOutput, report, scratch);
      const os::File file = SPOOR_TRY(os::File::open_to_append(path));
      return write_to(file.descriptor(), report, scratch);
    }();
    if (written) return;
    complain(Escaped{path}, ": ", written.error());
  }
  (void)write_to(os::kStandardError, report, scratch);  // There is nowhere left to complain.
}

void Destination::write_elsewhere(const Report& report, Arena& scratch) const {
  if (path_length_ == 0) return;
  complain(Escaped{{path_, path_length_}}, ": cannot write: it takes too long");
  (void)write_to(os::kStandardError, report, scratch);
}

Status Destination::write_to(int descriptor, const Report& report, Arena& scratch) const {
  const auto print = [&](TextWriter& out) {
    if (format_ == ReportFormat::kJson) return print_json(out, report);
    print_text(out, scratch, TextStyle::for_descriptor(descriptor), report);
    if (report.kind == Report::kBreakpoint) out << '\n';  // The next hit follows.
  };
  // One write keeps the reports of processes that share a file apart.
  StringWriter whole(scratch);
  print(whole);
  if (const Result<std::string_view> text = whole.text()) return os::write_all(descriptor, *text);

  char buffer[4 * kKiB];
  FileWriter piecemeal(descriptor, buffer);
  print(piecemeal);
  return piecemeal.flush();
}

}  // namespace spoor
