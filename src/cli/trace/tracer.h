// Follows a program and its descendants, for what a preloaded library cannot do: it reports each
// breakpoint that is reached, and the crash of a static program.
//
// To pass a breakpoint, its thread runs the original instruction alone while all that share its
// memory stand still, so no thread slips by unseen. A stop starts the timeout of some system calls
// anew, so a thread that waits in one is stopped only once, and then made to stop when the call
// ends.
#pragma once

#include <deque>

#include "cli/trace/address_space.h"
#include "os/launch.h"
#include "report/destination.h"

namespace spoor::cli {

class Tracer final : public os::Overseer {
 public:
  Tracer(Session& session, const Destination& destination, Detail detail,
         std::vector<std::string> requests, uint64_t max_hits);

  Status begin(os::ThreadId program) override;
  void take(const os::TraceEvent& event) override;
  int kept_descriptor() const override { return output_.descriptor(); }
  // For "-", or a path such as /dev/stdout, which means nothing once the program has started.
  // Returns one that still leads there.
  std::string hold_open(const std::string& path);
  // Lets go of the descendants that outlive the program.
  void finish(const os::Ending& ending);

 private:
  enum class Wait : uint8_t { kNone, kAboutToRepeat, kInCall };

  struct Thread {
    std::shared_ptr<AddressSpace> space;  // Null until the first exec.
    bool is_in_vfork = false;
    bool has_queued_event = false;
    Wait wait = Wait::kNone;
    bool is_stepping = false;  // Over an instruction that blocks. Its trap is still to come.
    // A signal came between a hit and its step, so the same hit will come again.
    std::optional<std::pair<uint64_t, uint64_t>> reported_at;
    std::multiset<uint64_t> bodies_ahead;  // Of the functions whose prologues it is in.
  };

  void handle(os::TraceEvent event);
  std::shared_ptr<AddressSpace> open_space(os::ThreadId id, const AddressSpace* parent);
  void adopt(const os::TraceEvent& event);
  std::optional<uint64_t> rewind_to_site(const os::TraceEvent& event);
  void reach(os::ThreadId id, uint64_t address);
  void step_over(os::ThreadId id, uint64_t address);
  void stop_others(os::ThreadId id, bool even_waiting = false);
  std::optional<os::TraceEvent> stop_for_good(os::ThreadId id);
  void queue(const os::TraceEvent& event);
  void report_crash(const os::TraceEvent& event);
  void write(AddressSpace& space, const Report& outline, const std::vector<os::ThreadId>& ids);
  BreakFinder* finder() { return hits_ < max_hits_ ? &finder_ : nullptr; }

  Session& session_;
  const Destination& destination_;
  Inspector inspector_;
  const uint64_t max_hits_;
  BreakFinder finder_;
  os::File output_;
  uint64_t hits_ = 0;
  std::string refusal_;
  std::map<os::ThreadId, Thread> threads_;
  std::map<os::ThreadId, os::TraceEvent> unannounced_;  // They stopped before their parents did.
  std::deque<os::TraceEvent> queued_;
};

}  // namespace spoor::cli
