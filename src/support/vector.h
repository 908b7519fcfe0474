// A growing array of plain values in an arena. Growth can fail, and says so.
//
// The elements belong to the arena, so a span of them outlives the Vector.
#pragma once

#include <algorithm>
#include <span>

#include "support/arena.h"

namespace spoor {

template <class T>
class Vector {
 public:
  explicit Vector(Arena& arena) : arena_(&arena) {}
  Vector(Vector&& other) noexcept
      : arena_(other.arena_),
        items_(std::exchange(other.items_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}

  Status push(const T& item) {
    if (size_ == capacity_) [[unlikely]] {
      SPOOR_TRY(make_room(1));
    }
    new (items_ + size_++) T(item);
    return {};
  }

  Status append(std::span<const T> items) {
    if (items.size() > capacity_ - size_) SPOOR_TRY(make_room(items.size()));
    std::uninitialized_copy(items.begin(), items.end(), end());
    size_ += items.size();
    return {};
  }

  Status reserve(size_t capacity) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (capacity <= capacity_) return {};
    if (capacity > Arena::kMaxAllocation / sizeof(T)) return Error::out_of_memory();
    void* grown = arena_->grow(items_, capacity_ * sizeof(T), capacity * sizeof(T), alignof(T));
    if (grown == nullptr) return Error::out_of_memory();
    items_ = static_cast<T*>(grown);
    capacity_ = capacity;
    return {};
  }

  void pop() { --size_; }
  void truncate(size_t size) { size_ = std::min(size, size_); }
  void clear() { size_ = 0; }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() const { return items_; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& back() const { return items_[size_ - 1]; }
  T& operator[](size_t index) const { return items_[index]; }
  std::span<T> span() const { return {items_, size_}; }

 private:
  Status make_room(size_t more) {
    constexpr size_t kFirstCapacity = 8;
    return reserve(std::max({size_ + more, 2 * capacity_, kFirstCapacity}));
  }

  Arena* arena_;
  T* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace spoor
