// The C library's own allocator, under the names that reach it when malloc has been replaced.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spoor::os {

// Every block begins at a multiple of this.
constexpr size_t kHeapGranule = 2 * sizeof(size_t);

void* heap_allocate(size_t size);
void* heap_allocate_zeroed(size_t size);
void* heap_allocate_aligned(size_t alignment, size_t size);
void* heap_reallocate(void* block, size_t size);
void heap_free(void* block);

// How many bytes a live block has room for. glibc keeps that, with three flags, in the word before
// it. A block may use the first word of its neighbour, unless it was mapped by itself.
inline size_t heap_capacity(const void* block) {
  constexpr size_t kIsMapped = 2;
  const size_t header = static_cast<const size_t*>(block)[-1];
  return (header & ~size_t{7}) - ((header & kIsMapped) != 0 ? 2 : 1) * sizeof(size_t);
}

// As mmap, mremap and munmap, for when those too have been replaced.
void* system_map(void* address, size_t size, int protection, int flags, int file, int64_t offset);
void* system_remap(void* address, size_t old_size, size_t new_size, int flags, void* target);
int system_unmap(void* address, size_t size);

}  // namespace spoor::os
