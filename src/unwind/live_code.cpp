#include "unwind/live_code.h"

#include <atomic>
#include <cerrno>

#include "object/elf.h"
#include "os/pages.h"
#include "os/stack.h"
#include "target/module_binaries.h"
#include "target/this_process.h"

namespace spoor {
namespace {

// The caller may be on a signal stack of a few pages.
constexpr size_t kLoadingStackSize = 256 * kKiB;

// A list that only grows, so readers need no lock. Two threads may both add the same module.
struct KeptTables {
  uint64_t identity = 0;
  const KeptTables* next = nullptr;
  Arena arena;
  FileTables tables;
};

constinit std::atomic<const KeptTables*> kept_tables;

Result<FileTables> load_tables(Arena& arena, const os::LoadedImage& image) {
  const Module module = SPOOR_TRY(module_of(arena, image));
  Finder* finder = SPOOR_TRY(arena.make<Finder>(arena, *SPOOR_TRY(arena.make<Warnings>(arena))));
  LocalMemory memory;
  return FileTables::load(arena, memory, module, open_binary(*finder, module).value_or(nullptr));
}

const FileTables& load_and_keep(const os::LoadedImage& image, uint64_t identity) {
  uint8_t* page = os::map_pages(sizeof(KeptTables));
  if (page == nullptr) return kNoFileTables;
  auto* kept = new (page) KeptTables{identity, kept_tables.load(std::memory_order_relaxed)};
  (void)os::call_on_new_stack(kLoadingStackSize,
                              [&] { kept->tables = load_tables(kept->arena, image).value_or({}); });
  while (!kept_tables.compare_exchange_weak(kept->next, kept, std::memory_order_release)) {
  }
  return kept->tables;
}

// The tables of a module that the loader has just vouched for need no checking.
class LoadedMemory final : public Memory {
 public:
  LoadedMemory() : Memory(kHost) {}
  bool read(uint64_t /*address*/, std::span<uint8_t> /*output*/) override { return false; }
  Bytes view(uint64_t address, uint64_t size) override {
    return {os::pointer_to(address), static_cast<size_t>(size)};
  }
};

// A library with no build id is told apart function by function, by what its rules are made from.
std::optional<CodeIdentity> identify_function(uintptr_t address) {
  LiveCode code;
  LoadedMemory memory;
  const Module* module = code.module_at(address);
  if (module == nullptr) return std::nullopt;
  const EntryLookup found = LoadedTables(memory, *module).find_entry(address);
  if (!found || !*found) return std::nullopt;
  const dwarf::FrameEntry& entry = (*found)->entry;
  const uint64_t hash = mix(hash_of(as_text(entry.instructions.rest())),
                            hash_of(as_text(entry.common.instructions.rest())));
  return CodeIdentity{entry.range, static_cast<uintptr_t>(mix(hash, entry.range.begin) | 1)};
}

AddressRange segment_around(const os::LoadedImage& image, uintptr_t address) {
  for (size_t index = 0, count = os::segment_count(image); index < count; ++index) {
    const os::LoadedSegment segment = os::segment_of(image, index);
    const uintptr_t begin = segment.address + image.bias;
    if (segment.type == elf::kSegmentLoad && address - begin < segment.size)
      return {begin, begin + segment.size};
  }
  return {};
}

}  // namespace

const Module* LiveCode::module_at(uint64_t address) {
  if (module_.range.contains(address)) return &module_;
  const std::optional<os::LoadedImage> image = os::image_at(static_cast<uintptr_t>(address));
  if (!image) return nullptr;
  image_ = *image;
  size_t kept = 0;
  for (size_t index = 0; index < os::segment_count(image_) && kept < segments_.size(); ++index) {
    const os::LoadedSegment segment = os::segment_of(image_, index);
    if (segment.type != elf::kSegmentLoad && segment.type != elf::kSegmentEhFrameHeader &&
        segment.type != elf::kSegmentArmExceptionIndex) {
      continue;
    }
    segments_[kept++] = {.type = segment.type,
                         .flags = segment.flags,
                         .address = segment.address,
                         .memory_size = segment.size};
  }
  module_.bias = {image_.bias};
  module_.segments = std::span(segments_).first(kept);
  module_.range = range_of(module_.segments, module_.bias);
  return &module_;
}

const FileTables& LiveCode::tables_of(const Module& /*module*/) {
  const uint64_t identity = os::is_permanent(image_) ? image_.header : image_identity(image_);
  if (identity == 0) return kNoFileTables;
  for (const KeptTables* kept = kept_tables.load(std::memory_order_acquire); kept != nullptr;
       kept = kept->next) {
    if (kept->identity == identity) return kept->tables;
  }
  const int saved_errno = errno;
  const FileTables& tables = load_and_keep(image_, identity);
  errno = saved_errno;
  return tables;
}

std::optional<CodeIdentity> identify_code(uintptr_t address) {
  const std::optional<os::LoadedImage> image = os::image_at(address);
  if (!image) return std::nullopt;
  if (os::is_permanent(*image)) return CodeIdentity{segment_around(*image, address)};
  const auto salt = static_cast<uintptr_t>(image_identity(*image));
  return salt != 0 ? CodeIdentity{segment_around(*image, address), salt}
                   : identify_function(address);
}

}  // namespace spoor
