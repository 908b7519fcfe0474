// The engine's only source of memory: blocks of pages, handed out in order and freed together.
//
// It never calls malloc, so it works in a process whose heap is corrupt, and running out is an
// error like any other. Threads may share an arena; a signal handler makes its own.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/result.h"
#include "os/mutex.h"

namespace spoor {

class Arena {
 public:
  constexpr Arena() = default;
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Uninitialized memory, or null.
  void* allocate(size_t size, size_t alignment);
  // Enlarges an allocation: in place if it was the latest, else by copying. Null on failure.
  void* grow(void* old, size_t old_size, size_t new_size, size_t alignment);
  // Frees everything, but keeps the latest block for reuse.
  void reset();
  // How many bytes it has taken from the system. Not while another thread allocates.
  size_t footprint() const;

  // An object that lives as long as the arena, which runs its destructor.
  template <class T, class... Args>
  Result<T*> make(Args&&... args) {
    void* memory = allocate(sizeof(T), alignof(T));
    if (memory == nullptr) return Error::out_of_memory();
    T* object = new (memory) T(std::forward<Args>(args)...);
    if constexpr (!std::is_trivially_destructible_v<T>) {
      SPOOR_TRY(defer([](void* erased) { static_cast<T*>(erased)->~T(); }, object));
    }
    return object;
  }

  // An array whose elements the caller is about to assign.
  template <class T>
  Result<std::span<T>> uninitialized(uint64_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (count == 0) return std::span<T>();
    if (count > kMaxAllocation / sizeof(T)) return Error::out_of_memory();
    void* memory = allocate(static_cast<size_t>(count) * sizeof(T), alignof(T));
    if (memory == nullptr) return Error::out_of_memory();
    return std::span<T>(static_cast<T*>(memory), static_cast<size_t>(count));
  }

  template <class T>
  Result<std::span<T>> array(uint64_t count) {
    const std::span<T> items = SPOOR_TRY(uninitialized<T>(count));
    std::uninitialized_value_construct(items.begin(), items.end());
    return items;
  }

  template <class T, size_t N>
  Result<std::span<std::remove_const_t<T>>> copy(std::span<T, N> source) {
    const auto items = SPOOR_TRY(uninitialized<std::remove_const_t<T>>(source.size()));
    std::uninitialized_copy(source.begin(), source.end(), items.begin());
    return items;
  }

  // The copy is followed by a zero byte.
  Result<std::string_view> copy(std::string_view text);

  // Lets tests fail each allocation in turn: every arena asks `should_fail` first. Null ends that.
  static void inject_failures(bool (*should_fail)());

  static constexpr size_t kMaxAllocation = PTRDIFF_MAX / 2;

 private:
  struct Block;
  struct Cleanup;

  // Runs `action` when the arena is freed, or at once if that cannot be arranged.
  Status defer(void (*action)(void*), void* object);
  bool add_block(size_t least);
  void release(Block* first);

  os::Mutex mutex_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  Block* latest_ = nullptr;
  Cleanup* cleanups_ = nullptr;
};

}  // namespace spoor
