// The memory of a traced program, and the breakpoints in it. Threads share one, and so does a child
// of vfork.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "cli/trace/break_finder.h"
#include "os/tracing.h"
#include "target/file_constants.h"
#include "target/memory.h"

namespace spoor::cli {

class AddressSpace final : public Memory {
 public:
  struct Site {
    uint8_t original[4] = {};
    std::string_view request;  // Reported at every pass, unless it is empty.
    bool is_loader_hook = false;
    // A function's body may begin with a loop, so it counts once for each pass of its entry.
    std::optional<uint64_t> body;
    std::string_view entry_request;  // Of the function whose body begins here.
    bool is_armed = false;
  };

  // A forked child has its parent's breakpoints.
  AddressSpace(Session& session, os::ThreadId thread, const AddressSpace* parent);

  // As it would be without the breakpoints.
  bool read(uint64_t address, std::span<uint8_t> output) override;
  Bytes view(uint64_t address, uint64_t size) override {
    return constants_in_file(*binaries_, address, size);
  }

  // Reads the list of modules again. With a finder, new ones get their breakpoints.
  void refresh(os::ThreadId thread, BreakFinder* finder);
  ModuleBinaries& binaries() { return *binaries_; }
  bool has_loader() const { return has_loader_; }

  // Null if there never was a breakpoint there.
  const Site* site_at(uint64_t address) const;
  void set_armed(uint64_t address, bool is_armed);
  void disarm_all();

 private:
  bool holds_trap(uint64_t address) const;
  void add_place(const BreakPlace& place, LoadBias bias);
  // The one that is there already, if any. Null if none can be set.
  Site* add_site(uint64_t address, std::string_view request);

  Session& session_;
  os::ProcessMemory memory_;
  std::shared_ptr<ModuleBinaries> binaries_;
  std::map<uint64_t, Site> sites_;
  std::set<std::pair<AddressRange, std::string>> searched_;
  bool has_loader_ = false;
};

}  // namespace spoor::cli
