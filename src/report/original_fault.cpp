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

}  // namespace

std::optional<ReportSignal> find_original_fault(const ReportSignal& signal, const RawTrace& trace,
                                                Memory& memory) {
  const auto frames = trace.frames;
  const auto struck = std::find_if(frames.rbegin(), frames.rend(), [](const RawFrame& frame) {
    return frame.method == UnwindMethod::kSignalContext;
  });
  if (std::distance(struck, frames.rend()) < 2) return std::nullopt;

  // The record follows the saved registers on x86-64, and leads on Arm. It is there only for a
  // handler that asked for it, so it has to make sense.
  const Architecture& machine = memory.architecture();
  const uint64_t place = struck[1].stack_pointer + (machine.machine == Machine::kX86_64 ? 304 : 0);
  uint8_t info[128];
  if (!memory.read(place, info) || load<uint32_t>(info + 4, machine.byte_order) != 0)
    return std::nullopt;
  Registers registers;
  registers.pc = struck->address;
  registers.set(machine.stack_pointer, struck->stack_pointer);
  const auto number = static_cast<int>(load<uint32_t>(info, machine.byte_order));
  const ReportSignal fault = signal_from(machine, number, info, registers);
  if (fault.name.empty() || fault.code.empty() || fault.sender) return std::nullopt;
  // LLVM's handler has the kernel deliver the very same record again, which then names no sender.
  const bool is_repeat = fault.number == signal.number && fault.address == signal.address &&
                         follows_system_call(memory, frames.front().address);
  return signal.sender || is_repeat ? std::optional(fault) : std::nullopt;
}

}  // namespace spoor
