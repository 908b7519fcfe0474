#include "unwind/signal_frame.h"

namespace spoor {
namespace {

using namespace std::string_view_literals;

struct Trampoline {
  Machine machine;
  std::string_view code;
  int32_t registers;  // How far above the stack pointer they were saved.
};

constexpr Trampoline kTrampolines[] = {
    {Machine::kX86_64, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, 40},  // mov rax, 15; syscall
    {Machine::kAArch64, "\x68\x11\x80\xd2\x01\0\0\xd4"sv, 312},  // mov x8, 139; svc 0
    // mov r7, sigreturn; svc. For rt_sigreturn a siginfo_t comes first.
    {Machine::kArm, "\x77\x70\xa0\xe3\0\0\0\xef"sv, 32},
    {Machine::kArm, "\xad\x70\xa0\xe3\0\0\0\xef"sv, 160},
    {Machine::kArm, "\x77\x70\xa0\xe3\x77\0\x90\xef"sv, 32},
    {Machine::kArm, "\xad\x70\xa0\xe3\xad\0\x90\xef"sv, 160},
    {Machine::kArm, "\x77\x27\0\xdf"sv, 32},
    {Machine::kArm, "\xad\x27\0\xdf"sv, 160},
    {Machine::kArm, "\x4f\xf0\x77\x07\0\xdf"sv, 32},
    {Machine::kArm, "\x4f\xf0\xad\x07\0\xdf"sv, 160},
    {Machine::kS390, "\x0a\x77"sv, 192},  // svc sigreturn
    {Machine::kS390, "\x0a\xad"sv, 352},  // svc rt_sigreturn
};

// The kernel saves the general registers and then the program counter; on x86-64, in this order.
constexpr uint8_t kX86_64Order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};

UnwindRule rule_for(const Architecture& machine, const Trampoline& trampoline) {
  UnwindRule rule = UnwindRule::based_on(machine.stack_pointer, trampoline.registers,
                                         UnwindMethod::kSignalContext);
  int32_t offset = 0;
  for (size_t slot = 0; slot < machine.register_names.size(); ++slot) {
    const size_t number = machine.machine == Machine::kX86_64 ? kX86_64Order[slot] : slot;
    rule.registers[number] = RegisterRule::at(offset);
    offset += machine.address_size;
  }
  // s390x has the counter first.
  rule.return_address = RegisterRule::at(machine.machine == Machine::kS390 ? -8 : offset);
  rule.is_signal_frame = true;
  rule.is_trampoline = true;
  return rule;
}

}  // namespace

std::optional<UnwindRule> signal_frame_rule(Memory& memory, uint64_t pc) {
  for (const Trampoline& trampoline : kTrampolines) {
    if (trampoline.machine != memory.architecture().machine) continue;
    uint8_t buffer[16];
    const std::span<uint8_t> code(buffer, trampoline.code.size());
    if (memory.read(pc, code) && as_text(code) == trampoline.code) {
      return rule_for(memory.architecture(), trampoline);
    }
  }
  return std::nullopt;
}

}  // namespace spoor
