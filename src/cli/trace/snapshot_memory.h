// A running process's memory as it was at one moment: copies of its stacks and of some other pages,
// and the process itself for what cannot change.
//
// Which other pages a report needs is known only once it has been made. So a trial may read them
// from the running process, and the next snapshot copies those too.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/address.h"
#include "os/tracing.h"
#include "target/file_constants.h"
#include "target/memory.h"

namespace spoor::cli {

class SnapshotMemory final : public Memory {
 public:
  SnapshotMemory(const os::ProcessMemory& live, ModuleBinaries& binaries)
      : Memory(kHost), live_(live), binaries_(binaries) {}

  // Forgets the copies, and learns what the thread's process has mapped now.
  void prepare(os::ThreadId thread);
  // While the process stands still.
  void copy(std::span<const uint64_t> stack_pointers);

  // From now on, what is writable and was not copied cannot be read.
  void end_trials() { allows_trials_ = false; }
  // Whether a read since copy() may have seen what the process wrote afterwards.
  bool was_trial() const { return was_trial_; }

  bool read(uint64_t address, std::span<uint8_t> output) override;
  Bytes view(uint64_t address, uint64_t size) override {
    return constants_in_file(binaries_, address, size);
  }

 private:
  struct Region {
    AddressRange range;
    bool may_change;
  };

  const Region* region_at(uint64_t address) const;
  AddressRange stack_at(uint64_t pointer) const;
  // From the address on, as far as one copy reaches. Empty if it cannot be read.
  Bytes bytes_at(uint64_t address);

  const os::ProcessMemory& live_;
  ModuleBinaries& binaries_;
  std::map<uint64_t, Region> regions_;  // By their ends.
  std::map<uint64_t, std::vector<uint8_t>> copies_;
  std::map<uint64_t, std::vector<uint8_t>> later_pages_;  // Read while the process ran.
  std::set<uint64_t> wanted_pages_;
  bool allows_trials_ = true;
  bool was_trial_ = false;
};

}  // namespace spoor::cli
