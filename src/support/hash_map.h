// An open-addressed table of plain values in an arena. A key needs `==` and a `hash_of`.
#pragma once

#include <span>

#include "support/arena.h"
#include "support/hash.h"

namespace spoor {

template <class Key, class Value>
class HashMap {
 public:
  struct Entry {
    Value* value;  // Valid until the next insertion.
    bool is_new;
  };

  explicit HashMap(Arena& arena) : arena_(&arena) {}

  size_t size() const { return size_; }

  Value* find(const Key& key) const {
    if (slots_.empty()) return nullptr;
    Slot& slot = slot_for(key, tag_of(key));
    return slot.tag == kVacant ? nullptr : &slot.value;
  }

  // Adds `value` under `key`, unless the key is there already.
  Result<Entry> insert(const Key& key, const Value& value) {
    if (2 * size_ >= slots_.size()) [[unlikely]] {
      SPOOR_TRY(reserve(2 * size_ + 8));
    }
    const uint32_t tag = tag_of(key);
    Slot& slot = slot_for(key, tag);
    if (slot.tag != kVacant) return Entry{&slot.value, false};
    slot = {key, value, tag};
    ++size_;
    return Entry{&slot.value, true};
  }

  Status reserve(size_t count) {
    if (2 * count <= slots_.size()) return {};
    const std::span<Slot> old = slots_;
    slots_ = SPOOR_TRY(arena_->array<Slot>(std::bit_floor(3 * uint64_t{count})));
    for (const Slot& slot : old) {
      if (slot.tag != kVacant) slot_for(slot.key, slot.tag) = slot;
    }
    return {};
  }

 private:
  static constexpr uint32_t kVacant = 0;

  struct Slot {
    Key key;
    Value value;
    uint32_t tag;  // Enough of the hash to place the key, and to spare most comparisons.
  };

  static uint32_t tag_of(const Key& key) { return static_cast<uint32_t>(hash_of(key)) | 1U << 31; }

  Slot& slot_for(const Key& key, uint32_t tag) const {
    for (size_t index = tag;; ++index) {
      Slot& slot = slots_[index & (slots_.size() - 1)];
      if (slot.tag == kVacant || (slot.tag == tag && slot.key == key)) return slot;
    }
  }

  Arena* arena_;
  std::span<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace spoor
