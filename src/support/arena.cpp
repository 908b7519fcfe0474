#include "support/arena.h"

#include <algorithm>
#include <cstring>

#include "base/bytes.h"
#include "os/pages.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

namespace spoor {
namespace {

constexpr size_t kFirstBlock = 64 * kKiB;
constexpr size_t kLargestBlock = 16 * kMiB;

std::atomic<bool (*)()> injected_failure{nullptr};

bool must_refuse(size_t size) {
  const auto should_fail = injected_failure.load(std::memory_order_relaxed);
  return size > Arena::kMaxAllocation || (should_fail != nullptr && should_fail());
}

}  // namespace

struct Arena::Block {
  Block* previous;
  size_t size;
};

struct Arena::Cleanup {
  Cleanup* previous;
  void (*action)(void*);
  void* object;
};

Arena::~Arena() { release(latest_); }

void* Arena::allocate(size_t size, size_t alignment) {
  if (must_refuse(size)) return nullptr;
  const os::Lock lock(mutex_);
  const size_t worst_case = size + alignment;
  if (worst_case > static_cast<size_t>(end_ - next_) && !add_block(worst_case)) return nullptr;
  const auto position = reinterpret_cast<uintptr_t>(next_);
  std::byte* start = next_ + (align_up(position, alignment) - position);
  next_ = start + size;
  ASAN_UNPOISON_MEMORY_REGION(start, size);
  return start;
}

void* Arena::grow(void* old, size_t old_size, size_t new_size, size_t alignment) {
  if (old == nullptr) return allocate(new_size, alignment);
  if (must_refuse(new_size)) return nullptr;
  {
    const os::Lock lock(mutex_);
    auto* start = static_cast<std::byte*>(old);
    if (start + old_size == next_ && new_size <= static_cast<size_t>(end_ - start)) {
      next_ = start + new_size;
      ASAN_UNPOISON_MEMORY_REGION(start, new_size);
      return old;
    }
  }
  void* moved = allocate(new_size, alignment);
  if (moved != nullptr) std::memcpy(moved, old, old_size);
  return moved;
}

void Arena::reset() {
  if (latest_ == nullptr) return;
  release(std::exchange(latest_->previous, nullptr));
  next_ = reinterpret_cast<std::byte*>(latest_ + 1);
  ASAN_POISON_MEMORY_REGION(next_, static_cast<size_t>(end_ - next_));
}

size_t Arena::footprint() const {
  size_t total = 0;
  for (const Block* block = latest_; block != nullptr; block = block->previous) {
    total += block->size;
  }
  return total;
}

Result<std::string_view> Arena::copy(std::string_view text) {
  const std::span<char> characters = SPOOR_TRY(uninitialized<char>(text.size() + 1));
  characters[text.copy(characters.data(), text.size())] = '\0';
  return std::string_view(characters.data(), text.size());
}

void Arena::inject_failures(bool (*should_fail)()) { injected_failure = should_fail; }

Status Arena::defer(void (*action)(void*), void* object) {
  void* memory = allocate(sizeof(Cleanup), alignof(Cleanup));
  if (memory == nullptr) {
    action(object);
    return Error::out_of_memory();
  }
  const os::Lock lock(mutex_);
  cleanups_ = new (memory) Cleanup{cleanups_, action, object};
  return {};
}

// Blocks grow fourfold, so that a small job stays small and a large one soon gets huge pages.
bool Arena::add_block(size_t least) {
  least = align_up(least + sizeof(Block), kFirstBlock);
  const size_t usual =
      latest_ == nullptr ? kFirstBlock : std::min(latest_->size, kLargestBlock / 4) * 4;
  size_t size = std::max(least, usual);
  if (size >= os::kHugePageSize) size = align_up(size, os::kHugePageSize);
  uint8_t* pages = os::map_pages(size);
  if (pages == nullptr) pages = os::map_pages(size = least);
  if (pages == nullptr) return false;
  if (size >= os::kHugePageSize) os::prefer_huge_pages(pages, size);
  latest_ = new (pages) Block{latest_, size};
  next_ = reinterpret_cast<std::byte*>(latest_ + 1);
  end_ = reinterpret_cast<std::byte*>(pages + size);
  ASAN_POISON_MEMORY_REGION(next_, static_cast<size_t>(end_ - next_));
  return true;
}

// Destroys every object, then unmaps `first` and the blocks before it.
void Arena::release(Block* first) {
  for (; cleanups_ != nullptr; cleanups_ = cleanups_->previous) {
    cleanups_->action(cleanups_->object);
  }
  while (first != nullptr) {
    const Block block = *first;
    ASAN_UNPOISON_MEMORY_REGION(first, block.size);
    os::unmap_pages(first, block.size);
    first = block.previous;
  }
}

}  // namespace spoor
