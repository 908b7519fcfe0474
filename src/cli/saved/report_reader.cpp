#include "cli/saved/report_reader.h"

#include <simdjson.h>

#include <stdexcept>
#include <string>

#include "cli/saved/hex.h"
#include "support/json_writer.h"

namespace spoor::cli {
namespace {

using Element = simdjson::dom::element;

template <class T>
T need(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return result.take();
}

// One JSON object. Each member is taken at most once, and what is left at the end is foreign.
class Members {
 public:
  Members(Arena& arena, Element element) : arena_(arena) {
    simdjson::dom::object object;
    if (element.get(object) != simdjson::SUCCESS) throw std::runtime_error("an object is expected");
    for (const auto [key, value] : object) left_.emplace_back(key, value);
  }

  Arena& arena() const { return arena_; }

  // A null member counts as missing.
  template <class T>
  std::optional<T> take(std::string_view key, const char* expected) {
    const auto found = std::find_if(left_.begin(), left_.end(),
                                    [key](const auto& member) { return member.first == key; });
    if (found == left_.end()) return std::nullopt;
    const Element element = found->second;
    left_.erase(found);
    T value{};
    if (element.is_null()) return std::nullopt;
    if (element.get(value) != simdjson::SUCCESS) reject(key, expected);
    return value;
  }

  std::string_view text(std::string_view key) {
    const auto value = take<std::string_view>(key, "a string");
    return value ? need(arena_.copy(*value)) : std::string_view();
  }

  std::optional<bool> flag(std::string_view key) { return take<bool>(key, "true or false"); }

  template <class T = uint64_t>
  std::optional<T> number(std::string_view key) {
    const std::optional<uint64_t> value = take<uint64_t>(key, "a whole number");
    if (value && !std::in_range<T>(*value)) reject(key, "a smaller number");
    return value ? std::optional(static_cast<T>(*value)) : std::nullopt;
  }

  std::optional<uint64_t> address(std::string_view key) {
    const auto digits = take<std::string_view>(key, "a hexadecimal string");
    const std::optional<uint64_t> value = digits ? parse_hex(*digits) : std::nullopt;
    if (digits && !value) reject(key, "a hexadecimal string");
    return value;
  }

  template <class T>
  std::optional<T> object(std::string_view key, T (*read)(Members&)) {
    const std::optional<Element> element = take<Element>(key, "an object");
    return element ? std::optional(whole(*element, read)) : std::nullopt;
  }

  template <class T>
  std::span<T> objects(std::string_view key, T (*read)(Members&)) {
    return array<T>(key, [&](Element element) { return whole(element, read); });
  }

  template <class T>
  std::span<T> array(std::string_view key, const auto& read) {
    const auto elements = take<simdjson::dom::array>(key, "an array");
    if (!elements) return {};
    std::vector<T> items;
    for (const Element element : *elements) items.push_back(read(element));
    return need(arena_.copy(std::span(items)));
  }

  ForeignFields rest() const {
    StringWriter out(arena_);
    JsonWriter json(out);
    for (const auto& [key, value] : left_) json.key(key).literal(simdjson::minify(value));
    return need(out.text());
  }

  [[noreturn]] static void reject(std::string_view key, const char* expected) {
    throw std::runtime_error("`" + std::string(key) + "` should be " + expected);
  }

 private:
  template <class T>
  T whole(Element element, T (*read)(Members&)) const {
    Members members(arena_, element);
    T value = read(members);
    value.foreign = members.rest();
    return value;
  }

  Arena& arena_;
  std::vector<std::pair<std::string_view, Element>> left_;
};

ReportVariable read_variable(Members& json) {
  const auto value = json.take<std::string_view>("value", "a string");
  return {.name = json.text("name"),
          .type = json.text("type"),
          .value = value ? std::optional(need(json.arena().copy(*value))) : std::nullopt};
}

ReportFrame read_frame(Members& json) {
  ReportFrame frame{.address = {json.address("address").value_or(0)},
                    .module = json.number<uint32_t>("module"),
                    .is_return_address = json.flag("return_address").value_or(false),
                    .unwound_by = json.text("unwound_by"),
                    .is_guessed = json.flag("guessed").value_or(false),
                    .omitted_before = json.number("omitted_before").value_or(0),
                    .function = json.text("function"),
                    .symbol = json.text("symbol"),
                    .symbol_offset = json.address("symbol_offset"),
                    .location = {.file = json.text("file"),
                                 .line = json.number<uint32_t>("line").value_or(0),
                                 .column = json.number<uint32_t>("column").value_or(0)},
                    .is_inlined = json.flag("inlined").value_or(false),
                    .language = json.text("language"),
                    .named_by = json.text("named_by"),
                    .unnamed_because = json.text("unnamed_because"),
                    .is_runtime_entry = json.flag("runtime_entry").value_or(false),
                    .arguments = json.objects("arguments", read_variable),
                    .locals = json.objects("locals", read_variable)};
  const std::optional<uint64_t> offset = json.address("offset");
  if (frame.module && !offset) Members::reject("offset", "given with `module`");
  frame.offset = {offset.value_or(0)};
  return frame;
}

ReportStack read_stack(Members& json) {
  json.number("omitted_frames");  // It is the sum of what the frames say.
  return {.frames = json.objects("frames", read_frame), .end = json.text("end")};
}

std::span<const ReportRegister> read_registers(Members& json) {
  const auto members = json.take<simdjson::dom::object>("registers", "an object");
  if (!members) return {};
  std::vector<ReportRegister> registers;
  for (const auto [name, value] : *members) {
    const auto number = value.is_string() ? parse_hex(std::string_view(value)) : std::nullopt;
    if (!number) Members::reject(name, "a hexadecimal string");
    registers.push_back({need(json.arena().copy(name)), *number});
  }
  return need(json.arena().copy(std::span(registers)));
}

ReportThread read_thread(Members& json) {
  return {.id = json.number("id").value_or(0),
          .name = json.text("name"),
          .has_crashed = json.flag("crashed").value_or(false),
          .is_stopped = json.flag("stopped").value_or(true),
          .stack = read_stack(json),
          .registers = read_registers(json)};
}

ReportLeak read_leak(Members& json) {
  return {.bytes = json.number("bytes").value_or(0),
          .blocks = json.number("blocks").value_or(0),
          .is_direct = json.flag("direct").value_or(true),
          .stack = read_stack(json)};
}

ReportModule read_module(Members& json) {
  const std::optional<std::vector<uint8_t>> id = parse_hex_bytes(json.text("build_id"));
  if (!id) Members::reject("build_id", "pairs of hexadecimal digits");
  return {.path = json.text("path"),
          .build_id = need(json.arena().copy(std::span(*id))),
          .base = {json.address("base").value_or(0)},
          .hint = json.text("hint")};
}

ReportNullPointer read_null_pointer(Members& json) {
  return {.variable = json.text("variable"),
          .function = json.text("function"),
          .caller = json.text("caller"),
          .member = json.text("member")};
}

ReportSignal read_signal(Members& json) {
  return {.number = json.number<int>("number").value_or(0),
          .name = json.text("name"),
          .code = json.text("code"),
          .address = json.address("address"),
          .access = json.text("access"),
          .is_stack_overflow = json.flag("stack_overflow").value_or(false),
          .null_pointer = json.object("null_pointer", read_null_pointer),
          .sender = json.number("sender"),
          .sender_name = json.text("sender_name")};
}

ReportException read_exception(Members& json) {
  return {.type = json.text("type"), .message = json.text("message")};
}

ReportProcess read_process(Members& json) {
  return {.id = json.number("id").value_or(0),
          .program = json.text("program"),
          .machine = json.text("machine")};
}

void check_modules(const Report& report, const ReportStack& stack) {
  for (const ReportFrame& frame : stack.frames) {
    if (frame.module >= report.modules.size()) Members::reject("module", "an index into `modules`");
  }
}

Report read_report(Members& json) {
  if (json.number("format") != Report::kFormat) Members::reject("format", "1 for this version");
  const auto read_warning = [&](Element warning) {
    if (!warning.is_string()) Members::reject("warnings", "strings");
    return need(json.arena().copy(std::string_view(warning)));
  };
  const Report report{.kind = json.text("kind"),
                      .process = json.object("process", read_process),
                      .time = json.number("time"),
                      .signal = json.object("signal", read_signal),
                      .original_fault = json.object("original_fault", read_signal),
                      .abort_message = json.text("abort_message"),
                      .exception = json.object("exception", read_exception),
                      .cause = json.text("cause"),
                      .threads = json.objects("threads", read_thread),
                      .leaks = json.objects("leaks", read_leak),
                      .modules = json.objects("modules", read_module),
                      .warnings = json.array<std::string_view>("warnings", read_warning),
                      .foreign = json.rest()};
  for (const ReportThread& thread : report.threads) check_modules(report, thread.stack);
  for (const ReportLeak& leak : report.leaks) check_modules(report, leak.stack);
  return report;
}

}  // namespace
}  // namespace spoor::cli

std::string_view spoor_read_report(spoor::Arena& arena, std::string_view json,
                                   spoor::Report& report) {
  // The command may have a C++ runtime of its own, so no exception leaves this module.
  try {
    thread_local simdjson::dom::parser parser;
    spoor::cli::Members members(arena, parser.parse(json.data(), json.size()).value());
    report = spoor::cli::read_report(members);
    return {};
  } catch (const simdjson::simdjson_error& error) {
    return error.error() == simdjson::UTF8_ERROR ? "it is not UTF-8"
                                                 : "it is cut short, or not JSON";
  } catch (const std::exception& error) {
    return arena.copy(error.what()).value_or(spoor::Error::kOutOfMemory);
  }
}
