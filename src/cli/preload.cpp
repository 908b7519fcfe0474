#include "cli/preload.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "arch/architecture.h"
#include "binary/binary_file.h"
#include "cli/doctor.h"
#include "cli/locations.h"
#include "os/environment.h"

namespace spoor::cli {
namespace {

namespace fs = std::filesystem;

// "NAME=OURS:THEIRS"
std::string prepended(const char* name, const std::string& ours) {
  const std::string theirs(os::environment_variable(name));
  return name + ("=" + ours) + (theirs.empty() ? "" : ":" + theirs);
}

std::vector<std::string> settings_to_preload(const std::string& library, bool is_traced) {
  const fs::path folder = library_folder();
  const std::string path = folder / library;
  or_fail(os::info_of(path), path);
  if (path.find(':') != std::string::npos) {
    throw Failure(path + ": cannot be preloaded from a path with a colon in it");
  }
  // AddressSanitizer otherwise refuses to start unless it is the first library, and its leak
  // check fails in a program that is traced.
  std::vector<std::string> settings = {
      prepended("ASAN_OPTIONS",
                std::string("verify_asan_link_order=0") + (is_traced ? ":detect_leaks=0" : ""))};
  const bool has_space = path.find(' ') != std::string::npos;  // LD_PRELOAD would split it there.
  settings.push_back(prepended("LD_PRELOAD", has_space ? library : path));
  if (has_space) settings.push_back(prepended("LD_LIBRARY_PATH", folder));
  return settings;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  std::transform(strings.begin(), strings.end(), pointers.begin(),
                 std::mem_fn(&std::string::c_str));
  return pointers;
}

}  // namespace

void PreloadedRun::declare(Arguments& arguments) {
  arguments.flag("--json", json, "Report in JSON, one object a line");
  arguments.option("-o,--output", "FILE", output, "Append reports to FILE, not standard error");
  arguments.option("--debug-dir", "DIR", debug_dirs,
                   "Look for debug files in DIR too, by build id, whatever their names");
  arguments.command_line("PROGRAM", words, "The program and its arguments");
}

os::Ending PreloadedRun::run(const std::string& library, std::vector<std::string> settings,
                             os::Overseer* overseer) const {
  for (const std::string& setting : settings_to_preload(library, overseer != nullptr))
    settings.push_back(setting);
  if (json) settings.emplace_back("SPOOR_FORMAT=json");
  if (!output.empty()) {
    or_fail(os::File::open_to_append(output), output);  // Better to know now than after a crash.
    settings.push_back("SPOOR_OUTPUT=" + fs::absolute(output).string());
  }
  std::string folders;
  for (const std::string& folder : debug_dirs) {
    or_fail(os::info_of(folder), folder);
    folders += (folders.empty() ? "" : ":") + fs::absolute(folder).string();
  }
  if (!folders.empty()) settings.push_back(prepended("SPOOR_DEBUG_DIRS", folders));

  std::vector<const char*> arguments = pointers_to(words);
  arguments.push_back(nullptr);
  const Result<os::Ending> ending = os::launch(arguments.data(), pointers_to(settings), overseer);
  explain_failed_start(words.front(), ending ? std::optional(ending->status) : std::nullopt);
  return or_fail(ending, words.front());
}

std::string PreloadedRun::why_not_preloaded() const {
  const fs::path path = find_on_path(words.front());
  Arena arena;
  const Result<BinaryFile*> file = BinaryFile::open(arena, path.native());
  if (!file) return {};
  const ObjectFile& object = (*file)->object();
  if (object.machine != kHost.machine)
    return "is built for " + std::string(name_of(object.machine));
  constexpr uint32_t kInterpreterSegment = 3;
  const auto names_loader = [](const Segment& each) { return each.type == kInterpreterSegment; };
  const bool is_loader = path.filename().string().starts_with("ld-");
  const fs::perms privileges = fs::perms::set_uid | fs::perms::set_gid;
  if ((fs::status(path).permissions() & privileges) != fs::perms::none) return "is set-uid";
  const bool is_static =
      !is_loader && std::none_of(object.segments.begin(), object.segments.end(), names_loader);
  return is_static ? std::string(kStatic) : "";
}

}  // namespace spoor::cli
