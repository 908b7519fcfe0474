// The kinds of address. Mixing them up is the classic fault of a stack tracer, so each is a type.
// All are 64 bits wide on every host. Readers that only ever see one kind use plain integers.
#pragma once

#include <compare>
#include <cstdint>

namespace spoor {

// An address as a binary's own tables give it: the same in every process that loads the file.
struct FileAddress {
  uint64_t value = 0;
  friend auto operator<=>(FileAddress, FileAddress) = default;
};

// An address in a process.
struct RuntimeAddress {
  uint64_t value = 0;
  friend auto operator<=>(RuntimeAddress, RuntimeAddress) = default;
};

// Where a call will resume. That may be another line, or past the end of the calling function.
struct ReturnAddress {
  uint64_t value = 0;
  friend auto operator<=>(ReturnAddress, ReturnAddress) = default;

  // An address inside the call instruction, which is the one to look up.
  constexpr RuntimeAddress call_site() const { return {value - 1}; }
};

// What the loader added to each address of a file.
struct LoadBias {
  uint64_t value = 0;

  constexpr FileAddress to_file(RuntimeAddress address) const { return {address.value - value}; }
  constexpr RuntimeAddress to_runtime(FileAddress address) const { return {address.value + value}; }
};

// [begin, end)
struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;
  friend auto operator<=>(AddressRange, AddressRange) = default;

  constexpr bool empty() const { return end <= begin; }
  constexpr uint64_t size() const { return end - begin; }
  constexpr bool contains(uint64_t address) const { return begin <= address && address < end; }
};

}  // namespace spoor
