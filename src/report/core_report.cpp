#include "report/core_report.h"

#include "report/kernel_signal.h"
#include "report/original_fault.h"
#include "report/runtime_frames.h"
#include "target/core_memory.h"
#include "target/core_modules.h"

namespace spoor {
namespace {

class CoreReporter {
 public:
  CoreReporter(Inspector& inspector, CoreFile& core, const CoreModules& modules)
      : inspector_(inspector),
        core_(core),
        notes_(core.notes()),
        binaries_(*modules.binaries),
        doubts_(modules.doubts),
        arena_(binaries_.finder().arena()),
        memory_(core, binaries_),
        assembler_(arena_),
        registers_(arena_) {}

  Result<Report> run() {
    const ModuleMap& map = binaries_.map();
    report_.process = {
        .id = notes_.process_id,
        .program = map.modules().empty() ? notes_.process_name : map.modules().front().path,
        .machine = name_of(notes_.machine.machine)};
    SPOOR_TRY(assembler_.add_modules(map));
    Runtimes& runtimes = *SPOOR_TRY(Runtimes::create(
        memory_, binaries_,
        {RuntimeProcess::Kind::kCore, notes_.process_id, notes_.user, core_.modified_ns()}));
    Unwinder& unwinder = *SPOOR_TRY(Unwinder::create(memory_, binaries_, runtimes));
    SPOOR_TRY(add_threads(unwinder, runtimes));
    report_.modules = assembler_.modules();
    SPOOR_TRY(add_crash(unwinder));
    SPOOR_TRY(warn_of_files());

    Report named = SPOOR_TRY(inspector_.inspect(
        arena_, report_, {assembler_, registers_.span(), memory_, unwinder, binaries_}));
    SPOOR_TRY(runtimes.record_interpreted_frames({}));
    named = SPOOR_TRY(with_runtime_frames(arena_, named, runtimes));
    Warnings& warnings = binaries_.finder().warnings();
    core_.add_warnings(warnings);
    SPOOR_TRY(add_warnings(arena_, named, warnings.messages()));
    return named;
  }

 private:
  Status add_threads(Unwinder& unwinder, Runtimes& runtimes) {
    Vector<ReportThread> threads(arena_);
    for (const CoreThread& thread : notes_.threads) {
      const RawTrace trace = SPOOR_TRY(unwinder.unwind(thread.general, arena_));
      SPOOR_TRY(threads.push(
          {.id = thread.id,
           .name = thread.id == notes_.process_id ? notes_.process_name : "",
           .stack = SPOOR_TRY(assembler_.stack_of(trace, runtimes)),
           .registers = SPOOR_TRY(assembler_.registers_of(thread.general, notes_.machine))}));
      SPOOR_TRY(registers_.push(
          SPOOR_TRY(arena_.make<ThreadRegisters>(ThreadRegisters{thread.general, thread.vector}))));
    }
    report_.threads = threads.span();
    return {};
  }

  // gdb also makes cores of a process that it has merely stopped, or that is at a breakpoint.
  Status add_crash(Unwinder& unwinder) {
    const CoreThread& first = notes_.threads[0];
    const ReportSignal signal =
        signal_from(notes_.machine, first.signal, first.signal_info, first.general);
    if (signal.name.empty() || (notes_.is_from_gdb && signal.name == "SIGTRAP")) return {};
    report_.kind = Report::kCrash;
    report_.signal = signal;
    report_.original_fault =
        find_original_fault(signal, SPOOR_TRY(unwinder.unwind(first.general, arena_)), memory_);
    report_.threads[0].has_crashed = true;
    if (signal.name == "SIGABRT") report_.abort_message = SPOOR_TRY(abort_message());
    return {};
  }

  // glibc keeps its last words behind this pointer, after their size, for the sake of cores.
  Result<std::string_view> abort_message() {
    constexpr size_t kLongest = 4 * kKiB;
    const ReportStack& stack = report_.threads[0].stack;
    const Module* library =
        stack.frames.empty() ? nullptr : binaries_.map().find(stack.frames[0].address);
    const std::optional<uint64_t> variable =
        library != nullptr ? SPOOR_TRY(binaries_.find_symbol(*library, "__abort_msg"))
                           : std::nullopt;
    if (!variable) return "";
    const uint64_t record = core_.read_word(*variable).value_or(0);
    const std::string_view text =
        string_at(SPOOR_TRY(core_.copy(arena_, record + 4, kLongest)), 0).value_or("");
    return text.substr(0, text.find_last_not_of('\n') + 1);
  }

  // Only the files that have frames matter, and the program, without which libraries may be
  // unknown.
  Status warn_of_files() {
    const std::span<bool> is_used = SPOOR_TRY(arena_.array<bool>(doubts_.size()));
    for (const ReportThread& thread : report_.threads) {
      for (const ReportFrame& frame : thread.stack.frames) {
        if (frame.module && *frame.module < is_used.size()) is_used[*frame.module] = true;
      }
    }
    Warnings& warnings = binaries_.finder().warnings();
    for (size_t index = 0; index < is_used.size(); ++index) {
      const Module& module = binaries_.map().modules()[index];
      if (!is_used[index] && index > 0) continue;
      if (!doubts_[index].empty()) {
        warnings.add(module.path, ": ", doubts_[index]);
      } else if (SPOOR_TRY(binaries_.of(module)) == nullptr) {
        warnings.add(module.path, ": no file with the build id ", HexBytes{module.build_id},
                     " was found, so its frames stay raw; see ", index == 0 ? "--exe, " : "",
                     "--debug-dir and --sysroot");
      }
    }
    return {};
  }

  Inspector& inspector_;
  CoreFile& core_;
  const CoreNotes& notes_;
  ModuleBinaries& binaries_;
  const std::span<const std::string_view> doubts_;
  Arena& arena_;
  CoreMemory memory_;
  ReportAssembler assembler_;
  Vector<const ThreadRegisters*> registers_;
  Report report_;
};

}  // namespace

Result<Report> report_of_core(Finder& finder, Inspector& inspector, CoreFile& core,
                              std::string_view program) {
  return CoreReporter(inspector, core, SPOOR_TRY(modules_of_core(finder, core, program))).run();
}

}  // namespace spoor
