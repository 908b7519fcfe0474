// spoor doctor
#include "cli/doctor.h"

#include "cli/commands.h"
#include "cli/session.h"
#include "doctor/doctor.h"
#include "doctor/text.h"
#include "os/environment.h"
#include "support/json_writer.h"

namespace spoor::cli {
namespace {

using doctor::Finding;
using doctor::Severity;

std::string_view name_of(Severity severity) {
  return severity == Severity::kError ? "error" : "note";
}

// Lines are broken for a terminal only, so that a log can be searched for a phrase.
void print_paragraph(std::string_view paragraph, bool is_terminal, TextWriter& out) {
  constexpr size_t kWidth = 78;
  out << ' ';
  size_t column = 0;
  for (const std::string_view word : doctor::split(paragraph, " ")) {
    if (is_terminal && column > 0 && column + word.size() >= kWidth) {
      out << "\n ";
      column = 0;
    }
    out << ' ' << Escaped{word};
    column += 1 + word.size();
  }
  out << '\n';
}

void print_findings(const doctor::Findings& findings, bool is_terminal, TextWriter& out) {
  const bool has_color = is_terminal && os::environment_variable("NO_COLOR").empty();
  for (const Finding& finding : findings) {
    if (&finding != findings.data()) out << '\n';
    if (has_color) out << (finding.severity == Severity::kError ? "\033[1;31m" : "\033[1;36m");
    out << name_of(finding.severity) << ": " << finding.code << (has_color ? "\033[0m\n" : "\n");
    print_paragraph(finding.message, is_terminal, out);
    print_paragraph("Fix: " + finding.fix, is_terminal, out);
  }
}

void print_tree(const std::vector<doctor::TreeEntry>& tree, TextWriter& out) {
  for (const auto& [depth, name, path, reason] : tree) {
    out << Spaces{2 * depth} << Escaped{name};
    if (!path.empty() && path != name) out << " => " << Escaped{path};
    if (!reason.empty()) out << " (" << Escaped{reason} << ')';
    out << '\n';
  }
  if (!tree.empty()) out << '\n';
}

void print_json(const doctor::Diagnosis& diagnosis, bool with_tree, TextWriter& out) {
  JsonWriter json(out);
  json.begin_object().key("findings").begin_array();
  for (const Finding& finding : diagnosis.findings) {
    json.begin_object().field("code", finding.code).field("severity", name_of(finding.severity));
    json.field("message", finding.message).field("fix", finding.fix).end_object();
  }
  json.end_array();
  if (with_tree) {
    json.key("tree").begin_array();
    for (const auto& [depth, name, path, reason] : diagnosis.tree) {
      json.begin_object().field("depth", depth).field("name", name);
      if (!path.empty()) json.field("path", path);
      if (!reason.empty()) json.field("reason", reason);
      json.end_object();
    }
    json.end_array();
  }
  json.end_object();
  out << '\n';
}

class Doctor final : public Command {
  void declare(Arguments& arguments) override {
    arguments.required("FILE", subject_,
                       "A program, library, script or core file, or a process id");
    arguments.flag("--tree", with_tree_, "Show each library, and why that copy was chosen");
    common_.declare_output(arguments);
    common_.declare_search(arguments);
    arguments.examples(
        "  spoor doctor build/bin/toy\n  spoor doctor --tree --sysroot /usr/aarch64-linux-gnu "
        "toy");
  }

  int run() override {
    if (!common_.sysroot.empty()) or_fail(os::info_of(common_.sysroot), common_.sysroot);
    Session session(common_);
    const doctor::Diagnosis diagnosis =
        or_fail(doctor::diagnose(session.finder(), subject_), subject_);
    const bool has_errors =
        std::any_of(diagnosis.findings.begin(), diagnosis.findings.end(),
                    [](const Finding& finding) { return finding.severity == Severity::kError; });
    FileWriter& out = session.out();
    if (common_.json) {
      print_json(diagnosis, with_tree_, out);
    } else {
      if (with_tree_) print_tree(diagnosis.tree, out);
      if (!has_errors)
        out << Escaped{subject_} << ": no errors found"
            << (diagnosis.findings.empty() ? "\n" : "\n\n");
      print_findings(diagnosis.findings, session.out_is_terminal(), out);
    }
    session.dismiss_warnings();  // The findings say what they would.
    session.flush();
    return has_errors ? kFailure : kSuccess;
  }

  std::string subject_;
  bool with_tree_ = false;
  CommonOptions common_;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<Doctor>(); }

void explain_failed_start(const std::string& command, std::optional<int> status) {
  // The loader's status for a missing version is one that programs use for their own failures.
  constexpr int kLacksVersion = 1;
  constexpr int kCannotLoad = 127;
  if (status && status != kLacksVersion && status != kCannotLoad) return;
  doctor::Findings findings = doctor::obstacles_to(command);
  if (status == kLacksVersion) {
    std::erase_if(findings, [](const Finding& each) { return each.code != "version-not-found"; });
  }
  char buffer[4 * kKiB];
  FileWriter out(os::kStandardError, buffer);
  print_findings(findings, os::is_terminal(os::kStandardError), out);
}

}  // namespace spoor::cli
