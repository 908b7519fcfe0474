#include "target/core_memory.h"

#include "object/elf.h"

namespace spoor {

Bytes CoreMemory::in_file(uint64_t address, uint64_t size) {
  const Module* module = binaries_.map().find({address});
  const Binary* binary = module != nullptr ? binaries_.of(*module).value_or(nullptr) : nullptr;
  if (binary == nullptr) return {};
  const ObjectFile& file = binary->object();
  // A debug file may stand in for a lost binary, but it has none of its contents.
  const Section* code = file.find_section(".text");
  if (code != nullptr && code->contents.empty()) return {};

  for (const Segment& segment : file.segments) {
    const uint64_t within = address - module->bias.value - segment.address;
    const bool is_constant =
        segment.type == elf::kSegmentLoad && (segment.flags & elf::kSegmentWritable) == 0;
    if (is_constant && fits(within, size, segment.file_size)) {
      return slice(file.image, segment.offset + within, size).value_or(Bytes());
    }
  }
  return {};
}

bool CoreMemory::read(uint64_t address, std::span<uint8_t> output) {
  if (core_.read(address, output)) return true;
  const Bytes bytes = in_file(address, output.size());
  std::copy(bytes.begin(), bytes.end(), output.begin());
  return bytes.size() == output.size();
}

// If a module's file is lost, the core may still have its tables.
Bytes CoreMemory::view(uint64_t address, uint64_t size) {
  constexpr uint64_t kLargestCopy = 256 * kMiB;
  if (const Bytes bytes = in_file(address, size); !bytes.empty()) return bytes;
  const Bytes* known = copies_.find(address);
  if (known == nullptr && size <= kLargestCopy && core_.read_unsigned(address + size - 1, 1)) {
    const Result<Bytes> copy =
        core_.copy(binaries_.finder().arena(), address, static_cast<size_t>(size));
    if (const auto entry = copies_.insert(address, copy.value_or({}))) known = entry->value;
  }
  return known != nullptr ? slice(*known, 0, size).value_or(Bytes()) : Bytes();
}

}  // namespace spoor
