#include "cli/trace/snapshot_memory.h"

#include "cli/command.h"
#include "os/address_space.h"

namespace spoor::cli {
namespace {

constexpr uint64_t kCopiedPage = os::kLeastPageSize;
// Copying so many stops the process for a few milliseconds.
constexpr size_t kMostWantedPages = 4096;

// A JIT compiler leaves its code writable, but leaves alone what has a frame on some stack.
bool is_generated_code(const os::Mapping& mapping) {
  return mapping.is_executable && !mapping.path.starts_with('[');
}

Bytes from_offset(const std::vector<uint8_t>& bytes, uint64_t offset) {
  return offset < bytes.size() ? Bytes(bytes).subspan(static_cast<size_t>(offset)) : Bytes();
}

}  // namespace

void SnapshotMemory::prepare(os::ThreadId thread) {
  regions_.clear();
  copies_.clear();
  later_pages_.clear();
  was_trial_ = false;
  const std::string maps = "/proc/" + std::to_string(thread) + "/maps";
  const auto add = [&](const os::Mapping& mapping) {
    regions_[mapping.range.end] = {mapping.range,
                                   mapping.is_writable && !is_generated_code(mapping)};
    return Status();
  };
  or_fail(os::for_each_mapping_in(maps, add), maps);
}

const SnapshotMemory::Region* SnapshotMemory::region_at(uint64_t address) const {
  const auto next = regions_.upper_bound(address);
  return next != regions_.end() && next->second.range.contains(address) ? &next->second : nullptr;
}

// Stacks that live in the heap, as those of fibers and goroutines do, have no visible end.
AddressRange SnapshotMemory::stack_at(uint64_t pointer) const {
  constexpr uint64_t kRedZone = 288;
  constexpr uint64_t kLargestStack = 16 * kMiB;
  constexpr uint64_t kGuess = 256 * kKiB;
  const Region* region = region_at(pointer);
  if (region == nullptr) return {pointer, pointer + kGuess};
  const uint64_t begin = std::max(pointer - kRedZone, region->range.begin);
  return {begin, region->range.end - begin > kLargestStack ? begin + kGuess : region->range.end};
}

void SnapshotMemory::copy(std::span<const uint64_t> stack_pointers) {
  std::vector<AddressRange> ranges;
  ranges.reserve(stack_pointers.size() + wanted_pages_.size());
  for (const uint64_t pointer : stack_pointers) ranges.push_back(stack_at(pointer));
  for (const uint64_t page : wanted_pages_) ranges.push_back({page, page + kCopiedPage});
  std::ranges::sort(ranges);
  for (auto next = ranges.begin(); next != ranges.end();) {
    AddressRange joined = *next++;
    for (; next != ranges.end() && next->begin <= joined.end &&
           region_at(next->begin) == region_at(joined.begin);
         ++next) {
      joined.end = std::max(joined.end, next->end);
    }
    if (joined.empty()) continue;
    std::vector<uint8_t>& copy = copies_[joined.begin];
    copy.resize(static_cast<size_t>(joined.size()));
    copy.resize(live_.read(joined.begin, copy));
  }
}

Bytes SnapshotMemory::bytes_at(uint64_t address) {
  if (const auto after = copies_.upper_bound(address); after != copies_.begin()) {
    const auto copy = std::prev(after);
    const Bytes copied = from_offset(copy->second, address - copy->first);
    if (!copied.empty()) return copied;
  }
  const Region* region = region_at(address);
  if (region == nullptr) return {};
  const uint64_t page = address - address % kCopiedPage;
  if (region->may_change) {
    if (!allows_trials_) return {};
    if (wanted_pages_.size() == kMostWantedPages && !wanted_pages_.contains(page)) return {};
    wanted_pages_.insert(page);
    was_trial_ = true;
  }
  const auto [later, is_new] = later_pages_.try_emplace(page, kCopiedPage);
  if (is_new) later->second.resize(live_.read(page, later->second));
  return from_offset(later->second, address - page);
}

bool SnapshotMemory::read(uint64_t address, std::span<uint8_t> output) {
  while (!output.empty()) {
    Bytes bytes = bytes_at(address);
    if (bytes.empty()) bytes = view(address, output.size());  // It may have ended since the pause.
    if (bytes.empty()) return false;
    const size_t count = std::min(bytes.size(), output.size());
    std::copy_n(bytes.begin(), count, output.begin());
    output = output.subspan(count);
    address += count;
  }
  return true;
}

}  // namespace spoor::cli
