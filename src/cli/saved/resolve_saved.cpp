#include "cli/saved/resolve_saved.h"

#include "cli/line_input.h"
#include "cli/locations.h"
#include "cli/saved/log_filler.h"
#include "cli/saved/report_reader.h"
#include "os/shared_library.h"
#include "report/json.h"
#include "report/naming.h"
#include "report/text.h"

namespace spoor::cli {
namespace {

constexpr size_t kNotFound = std::string_view::npos;
constexpr size_t kMaxSpreadReport = 64 * kMiB;

ReportReader& report_reader() {
  static ReportReader* const reader = [] {
    const std::string path = library_folder() / "spoor/json.so";
    void* function = os::load_function(path.c_str(), "spoor_read_report");
    if (function == nullptr) throw Failure(path + ": cannot be loaded; it needs libsimdjson");
    return reinterpret_cast<ReportReader*>(function);
  }();
  return *reader;
}

// Other programs log JSON too. A report that is cut short still counts, so that it is complained
// of.
bool looks_like_report(std::string_view json) {
  const auto has = [&](std::string_view part) { return json.find(part) != kNotFound; };
  if (!has("\"format\"")) return false;
  return json.starts_with(R"({"format":1,")") ||
         (has("\"kind\"") && (has("\"threads\"") || has("\"leaks\"") || has("\"signal\"")));
}

std::vector<GivenBase> parse_bases(const std::vector<std::string>& texts) {
  std::vector<GivenBase> bases(texts.size());
  std::transform(texts.begin(), texts.end(), bases.begin(), GivenBase::parse);
  return bases;
}

class SavedResolver {
 public:
  SavedResolver(Session& session, const SavedRequest& request)
      : session_(session),
        json_(request.json),
        shelf_(session),
        log_(session, shelf_, parse_bases(request.bases), request.json) {}

  int status() const { return status_; }

  void take_file(const std::string& path, bool is_last) {
    name_ = path == "-" ? "standard input" : path;
    const Result<os::File> file = path == "-" ? os::File() : os::File::open_stream(path);
    if (!file) {
      const bool is_address = os::is_not_found(file.error()) && path.starts_with("0x");
      return reject(is_address ? path + ": to resolve addresses, name their binary with -e FILE"
                               : Failure(path, file.error()).what());
    }
    if (path != "-" && or_fail(file->info()).type == os::FileType::kDirectory) {
      return reject(path + ": is a directory");
    }
    LineInput input(path == "-" ? os::kStandardInput : file->descriptor(), name_);
    line_number_ = 0;
    for (std::span<const std::string_view> lines; !(lines = input.next_batch()).empty();) {
      if (line_number_ == 0 && lines.front().starts_with("\177ELF")) {
        return reject(name_ + ": is a binary, not a report or a log; use -e FILE with addresses");
      }
      for (const std::string_view line : lines) {
        const std::string_view ending = LineInput::ending_of(line);
        take_line(line, ending.empty() && !is_last ? "\n" : ending);
      }
      log_.flush();
      session_.flush();
    }
    end_spread_object();
    log_.finish();
  }

 private:
  void take_line(std::string_view line, std::string_view ending) {
    ++line_number_;
    // jq and its like spread an object over lines, and indent all but the first and the last.
    if (!spread_.empty()) {
      const bool is_inside = line.empty() || line[0] == ' ' || line[0] == '\t' || line[0] == '"';
      if (is_inside || line.starts_with('}')) spread_.append(line).append(ending);
      if (!is_inside || spread_.size() > kMaxSpreadReport) end_spread_object();
      if (is_inside || line.starts_with('}')) return;
    }
    if (without_tail(line) == "{") {
      spread_.append(line).append(ending);
      spread_start_ = line_number_;
      return;
    }
    size_t start = line.find(R"({"format")");
    if (start == kNotFound) start = line.find("{\"");  // Some tools sort the keys.
    if (start == kNotFound || !looks_like_report(line.substr(start))) return log_.add(line, ending);
    take_report(line.substr(0, start), line.substr(start), line_number_);
  }

  void end_spread_object() {
    const std::string text = std::exchange(spread_, {});
    if (looks_like_report(text)) return take_report({}, text, spread_start_);
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      log_.add(line, LineInput::ending_of(line));
    }
  }

  void take_report(std::string_view prefix, std::string_view json, size_t line_number) {
    log_.finish();
    arena_.reset();
    Report saved;
    const std::string_view problem = report_reader()(arena_, json, saved);
    if (!problem.empty()) {
      return reject(name_ + ", line " + std::to_string(line_number) +
                    ": this report cannot be read: " + std::string(problem));
    }
    const Report report = or_fail(name_frames(arena_, saved, [&](size_t module) {
      return shelf_.open(saved.modules[module].path, saved.modules[module].build_id);
    }));
    TextWriter& out = session_.out();
    if (json_) return print_json(out, report);

    if (std::exchange(has_printed_report_, true)) out << '\n';
    if (!without_tail(prefix).empty()) out << without_tail(prefix) << '\n';
    const bool is_terminal = session_.out_is_terminal();
    print_text(out, arena_,
               is_terminal ? TextStyle::for_descriptor(os::kStandardOutput) : TextStyle(), report);
  }

  void reject(const std::string& message) {
    session_.flush();
    complain(message);
    status_ = kFailure;
  }

  Session& session_;
  const bool json_;
  ModuleShelf shelf_;
  LogFiller log_;
  Arena arena_;
  std::string name_;
  size_t line_number_ = 0;
  std::string spread_;
  size_t spread_start_ = 0;
  bool has_printed_report_ = false;
  int status_ = kSuccess;
};

}  // namespace

int resolve_saved(Session& session, const SavedRequest& request) {
  SavedResolver resolver(session, request);
  if (request.files.empty()) resolver.take_file("-", true);
  for (const std::string& path : request.files) {
    resolver.take_file(path, &path == &request.files.back());
  }
  return resolver.status();
}

}  // namespace spoor::cli
