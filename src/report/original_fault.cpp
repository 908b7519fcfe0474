#include "report/original_fault.h"

#include "report/kernel_signal.h"

namespace spoor {
namespace {

bool follows_system_call(Memory& memory, uint64_t pc) {
  switch (memory.architecture().machine) {
    case Machine::kX86_64: return memory.read_unsigned(pc - 2, 2) == 0x050f;
    case Machine::kAArch64: return memory.read_unsigned(pc - 4, 4) == 0xd4000001;
    default: return false;
  }
}

std::string_view access_if(bool is_write) {
  return is_write ? ReportSignal::kWrite : ReportSignal::kRead;
}

// The syndrome register is in one of the records that follow the general registers.
std::string_view access_on_aarch64(Memory& memory, uint64_t record) {
  constexpr uint64_t kSyndromeMagic = 0x45535201;
  constexpr uint64_t kDataAbortClass = 0x24;
  for (const uint64_t end = record + 4 * kKiB; record < end;) {
    const uint64_t size = memory.read_unsigned(record + 4, 4).value_or(0);
    const uint64_t syndrome = memory.read_word(record + 8).value_or(0);
    if (memory.read_unsigned(record, 4) == kSyndromeMagic &&
        (syndrome >> 26 & 0x3f) == kDataAbortClass) {
      return access_if((syndrome >> 6 & 1) != 0);
    }
    if (size == 0) break;
    record += size;
  }
  return {};
}

// What the processor said of the fault is saved with the registers, in the signal's frame.
std::string_view access_saved_in(Memory& memory, uint64_t frame) {
  const auto by_page_fault = [&](uint64_t trap_offset, uint64_t code_offset, unsigned write_bit) {
    constexpr uint64_t kPageFault = 14;
    if (memory.read_word(frame + trap_offset) != kPageFault) return std::string_view();
    return access_if((memory.read_word(frame + code_offset).value_or(0) >> write_bit & 1) != 0);
  };
  switch (memory.architecture().machine) {
    case Machine::kX86_64: return by_page_fault(200, 192, 1);
    case Machine::kArm: return by_page_fault(148, 152, 11);
    case Machine::kAArch64: return access_on_aarch64(memory, frame + 592);
    default: return {};
  }
}

}  // namespace

std::optional<ReportSignal> find_original_fault(const ReportSignal& signal, const RawTrace& trace,
                                                Memory& memory) {
  const auto frames = trace.frames;
  const auto struck = std::find_if(frames.rbegin(), frames.rend(), [](const RawFrame& each) {
    return each.method == UnwindMethod::kSignalContext;
  });
  if (std::distance(struck, frames.rend()) < 2) return std::nullopt;

  // The record follows the saved registers on x86-64, and leads on Arm. It is there only for a
  // handler that asked for it, so it has to make sense.
  const Architecture& machine = memory.architecture();
  const uint64_t frame = struck[1].stack_pointer;
  const uint64_t place = frame + (machine.machine == Machine::kX86_64 ? 304 : 0);
  uint8_t info[128];
  if (!memory.read(place, info) || load<uint32_t>(info + 4, machine.byte_order) != 0)
    return std::nullopt;
  Registers registers;
  registers.pc = struck->address;
  registers.set(machine.stack_pointer, struck->stack_pointer);
  const auto number = static_cast<int>(load<uint32_t>(info, machine.byte_order));
  ReportSignal fault = signal_from(machine, number, info, registers);
  if (fault.name.empty() || fault.code.empty() || fault.sender) return std::nullopt;
  if (fault.address && fault.access.empty() &&
      (fault.name == "SIGSEGV" || fault.name == "SIGBUS")) {
    fault.access = access_saved_in(memory, frame);
  }
  // LLVM's handler has the kernel deliver the very same record again, which then names no sender.
  const bool is_repeat = fault.number == signal.number && fault.address == signal.address &&
                         follows_system_call(memory, frames.front().address);
  return signal.sender || is_repeat ? std::optional(fault) : std::nullopt;
}

}  // namespace spoor
