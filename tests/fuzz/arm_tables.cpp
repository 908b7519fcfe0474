// .ARM.exidx and .ARM.extab: the input is both, and the memory that they lie in.
#include "unwind/arm_tables.h"

#include "fuzz.h"

namespace spoor {
namespace {

class InputMemory final : public Memory {
 public:
  explicit InputMemory(Bytes input) : Memory(kArmArchitecture), input_(input) {}

  bool read(uint64_t address, std::span<uint8_t> output) override {
    const std::optional<Bytes> bytes = slice(input_, address, output.size());
    if (bytes) std::copy(bytes->begin(), bytes->end(), output.begin());
    return bytes.has_value();
  }

 private:
  Bytes input_;
};

}  // namespace

Status fuzz(Bytes input) {
  (void)rule_from_arm_instructions(input);
  InputMemory memory(input);
  const std::optional<ArmEntry> entry = find_arm_entry({input, 0, Endian::little, 4}, 0x100);
  if (!entry) return {};
  const UnwindRule rule = SPOOR_TRY(rule_from_arm_entry(memory, *entry));
  require(rule.cfa_register < arm::kPc, "a frame is based on a general register");
  return {};
}

}  // namespace spoor
