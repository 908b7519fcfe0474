#include "target/core_bytes.h"

#include "os/pages.h"

namespace spoor {

Result<CoreBytes*> CoreBytes::open(Arena& arena, Bytes file, bool is_mapped_file) {
  CoreBytes* bytes = SPOOR_TRY(arena.make<CoreBytes>(arena, file, is_mapped_file));
  if (as_text(file).starts_with(ZstdStream::kMagic)) {
    bytes->stream_ = SPOOR_TRY(ZstdStream::start(arena, file));
    bytes->spare_ = SPOOR_TRY(arena.uninitialized<uint8_t>(kBlockSize));
  }
  return bytes;
}

size_t CoreBytes::read(uint64_t offset, std::span<uint8_t> output) {
  if (is_mapped_file_ && !stream_) bound_mapped_pages(offset / kBlockSize);
  size_t done = 0;
  while (done < output.size()) {
    const Bytes source = stream_ ? block((offset + done) / kBlockSize) : file_;
    const uint64_t start = stream_ ? (offset + done) % kBlockSize : offset + done;
    if (start >= source.size()) break;
    const size_t count = std::min(output.size() - done, source.size() - static_cast<size_t>(start));
    std::memcpy(&output[done], &source[static_cast<size_t>(start)], count);
    done += count;
  }
  return done;
}

void CoreBytes::expect(uint64_t offset, uint64_t size) {
  if (!stream_ || size == 0) return;
  const uint64_t last = (offset + std::min<uint64_t>(size, kRoomForAnnounced) - 1) / kBlockSize;
  for (uint64_t number = offset / kBlockSize; number <= last; ++number) {
    if (blocks_.size() >= kRoomForRead / kBlockSize) return;
    (void)blocks_.insert(number, {});  // Failing costs only time.
  }
}

uint64_t CoreBytes::size_up_to(uint64_t limit) {
  if (!stream_) return std::min<uint64_t>(file_.size(), limit);
  while (!has_seen_end_ && seen_size_ < limit) pass_block(false);
  return std::min(seen_size_, limit);
}

// Linux maps a whole block for each byte that is read, and the reads of a trace are scattered.
void CoreBytes::bound_mapped_pages(uint64_t number) {
  if (std::ranges::count(mapped_blocks_, number) != 0) return;
  if (mapped_blocks_.size() == kRoomForMapped / kBlockSize) {
    os::evict_file_pages(file_);
    mapped_blocks_.clear();
  }
  (void)mapped_blocks_.push(number);
}

Bytes CoreBytes::block(uint64_t number) {
  if (const Bytes* kept = blocks_.find(number); kept != nullptr && !kept->empty()) return *kept;
  if (number + 1 == next_block_) return latest_;
  const auto is_past_end = [&] { return has_seen_end_ && number * kBlockSize >= seen_size_; };
  if (is_past_end()) return {};
  if (number < next_block_) {
    has_given_up_ = passes_ == kMaxPasses;
    if (has_given_up_) return {};
    ++passes_;
    stream_->rewind();
    next_block_ = evicted_ = 0;
  }
  while (next_block_ <= number) {
    pass_block(next_block_ == number);
    if (is_past_end()) return {};
  }
  return latest_;
}

void CoreBytes::pass_block(bool is_wanted) {
  const uint64_t number = next_block_++;
  latest_ = spare_.first(stream_->read(spare_));
  seen_size_ = std::max(seen_size_, number * kBlockSize + latest_.size());
  has_seen_end_ |= latest_.size() < kBlockSize;
  is_damaged_ |= stream_->is_damaged();
  if (is_mapped_file_ && stream_->consumed() - evicted_ >= 4 * kMiB) {
    os::evict_file_pages(file_.first(stream_->consumed()).subspan(evicted_));
    evicted_ = stream_->consumed();
  }

  const Bytes* known = blocks_.find(number);
  const size_t room = is_wanted          ? kRoomForRead
                      : known != nullptr ? kRoomForAnnounced
                                         : kRoomForPassing;
  if (kept_size_ >= room || (known != nullptr && !known->empty())) return;
  const Result<std::span<uint8_t>> copy = arena_.copy(latest_);
  if (const auto entry = copy ? blocks_.insert(number, {}) : copy.error()) {
    *entry->value = *copy;
    kept_size_ += kBlockSize;
  }
}

}  // namespace spoor
