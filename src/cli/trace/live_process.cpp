#include "cli/trace/live_process.h"

#include <future>
#include <map>
#include <set>

#include "cli/trace/traced_report.h"
#include "os/address_space.h"

namespace spoor::cli {
namespace {

constexpr uint32_t kStoppingPatienceMs = 200;
constexpr uint64_t kRedZone = 288;

// The process as it is now, which is no longer as it was when it stopped.
class LivingMemory final : public Memory {
 public:
  explicit LivingMemory(const os::ProcessMemory& live) : Memory(kHost), live_(live) {}

  bool read(uint64_t address, std::span<uint8_t> output) override {
    return live_.read(address, output) == output.size();
  }

 private:
  const os::ProcessMemory& live_;
};

// Copies of the stacks, and the living process for what is read-only or code.
class SnapshotMemory final : public Memory {
 public:
  SnapshotMemory(const os::ProcessMemory& live, const std::string& maps)
      : Memory(kHost), live_(live) {
    or_fail(os::for_each_mapping_in(maps,
                                    [&](const os::Mapping& mapping) {
                                      regions_[mapping.range.end] = {
                                          mapping.range,
                                          mapping.is_writable && !is_generated_code(mapping)};
                                      return Status();
                                    }),
            maps);
  }

  // Stacks that live in the heap, as fibers' do, have no visible end.
  void copy_stack(uint64_t pointer) {
    constexpr uint64_t kLargestStack = 16 * kMiB;
    constexpr uint64_t kGuess = 256 * kKiB;
    const auto region = regions_.upper_bound(pointer);
    const bool is_known = region != regions_.end() && region->second.range.contains(pointer);
    const uint64_t begin =
        std::max(pointer - kRedZone, is_known ? region->second.range.begin : pointer);
    const uint64_t size = is_known ? region->first - begin : kGuess;
    std::vector<uint8_t>& copy = copies_[begin];
    copy.resize(static_cast<size_t>(size > kLargestStack ? kGuess : size));
    copy.resize(live_.read(begin, copy));
  }

  void forget_stacks() { copies_.clear(); }

  bool read(uint64_t address, std::span<uint8_t> output) override {
    if (auto copy = copies_.upper_bound(address); copy != copies_.begin()) {
      --copy;
      if (const std::optional<Bytes> part =
              slice(copy->second, address - copy->first, output.size())) {
        std::ranges::copy(*part, output.begin());
        return true;
      }
    }
    const auto region = regions_.upper_bound(address);
    if (region == regions_.end() || region->second.may_change) return false;
    return fits(address - region->second.range.begin, output.size(), region->second.range.size()) &&
           live_.read(address, output) == output.size();
  }

 private:
  struct Region {
    AddressRange range;
    bool may_change;
  };

  // A JIT compiler leaves its code writable, but leaves alone what has a frame on some stack.
  static bool is_generated_code(const os::Mapping& mapping) {
    return mapping.is_executable && !mapping.path.starts_with('[');
  }

  const os::ProcessMemory& live_;
  std::map<uint64_t, Region> regions_;  // By their ends.
  std::map<uint64_t, std::vector<uint8_t>> copies_;
};

[[noreturn]] void fail_to_trace(uint64_t process, const Error& error) {
  const std::string subject = "process " + std::to_string(process);
  if (os::process_of(process) == 0) throw Failure(subject + ": there is no such process");
  throw Failure(Failure(subject, error).what() +
                (": " + std::string(os::explain_refusal(process))));
}

// A thread may start another before it stops, so the list is read until it holds no news.
std::map<os::ThreadId, std::optional<os::TraceEvent>> stop_all(uint64_t process) {
  std::map<os::ThreadId, std::optional<os::TraceEvent>> stops;
  std::set<os::ThreadId> seen;
  std::optional<std::pair<os::ThreadId, Error>> refused;
  for (std::vector<os::ThreadId> fresh = {0}; !fresh.empty();) {
    fresh.clear();
    const Status listed = os::for_each_thread(process, [&](os::ThreadId thread) {
      if (!seen.insert(thread).second) return Status();
      const Status attached = os::attach(thread, false);
      if (attached) fresh.push_back(thread);
      // A thread that has ended refuses too, and has no memory.
      if (!attached && os::ProcessMemory::open(thread, false)) refused = {thread, attached.error()};
      return Status();
    });
    if (refused) fail_to_trace(refused->first, refused->second);
    if (!listed) break;
    for (const os::ThreadId thread : fresh) (void)os::interrupt(thread);
    uint32_t patience = kStoppingPatienceMs;
    for (const os::ThreadId thread : fresh) {
      const std::optional<os::TraceEvent> event = os::await(thread, patience);
      if (!event) patience = 0;
      if (!event || event->kind != os::TraceEvent::Kind::kEnded) stops[thread] = event;
    }
  }
  if (stops.empty()) throw Failure("process " + std::to_string(process) + ": has ended");
  return stops;
}

// On a thread of its own, whose end releases even the threads that never stopped.
std::vector<TracedThread> take_snapshot(uint64_t process, SnapshotMemory& memory,
                                        Runtimes& runtimes,
                                        const std::vector<uint64_t>& other_stacks) {
  const auto take = [&] {
    std::vector<TracedThread> threads;
    const auto stops = stop_all(process);
    for (const auto& [id, event] : stops) {
      threads.push_back(event ? TracedThread::read(id) : TracedThread{id});
      if (!threads.back().registers) continue;
      memory.copy_stack(threads.back().registers->general.get(kHost.stack_pointer).value_or(0));
    }
    for (const uint64_t pointer : other_stacks) memory.copy_stack(pointer);
    const Status recorded = runtimes.record_interpreted_frames({});
    for (const auto& [id, event] : stops) {
      if (event) os::detach(*event);
    }
    or_fail(recorded);
    return threads;
  };
  memory.forget_stacks();
  or_fail(runtimes.find_interpreters());
  return std::async(std::launch::async, take).get();
}

// A thread in a signal handler may have begun on another stack than the one that it is on.
std::vector<uint64_t> stacks_not_copied(Arena& arena, std::span<const TracedThread> threads,
                                        SnapshotMemory& memory, Runtimes& runtimes) {
  std::vector<uint64_t> pointers;
  Unwinder& unwinder = *or_fail(Unwinder::create(memory, runtimes.binaries(), runtimes));
  for (const TracedThread& thread : threads) {
    if (!thread.registers) continue;
    for (const RawFrame& frame :
         or_fail(unwinder.unwind(thread.registers->general, arena)).frames) {
      if (frame.method == UnwindMethod::kSignalContext && !memory.read_word(frame.stack_pointer)) {
        pointers.push_back(frame.stack_pointer);
      }
    }
  }
  return pointers;
}

}  // namespace

Report report_of_process(Session& session, Inspector& inspector, uint64_t process) {
  // Once the first thread has ended, /proc shows the memory only under the others.
  os::ThreadId living = process;
  Result<os::ProcessMemory> live = os::ProcessMemory::open(process, false);
  (void)os::for_each_thread(process, [&](os::ThreadId thread) {
    if (!live) live = os::ProcessMemory::open(living = thread, false);
    return Status();
  });
  if (!live) fail_to_trace(process, live.error());

  const std::string subject = "process " + std::to_string(process);
  Arena& arena = session.arena();
  SnapshotMemory memory(*live, "/proc/" + std::to_string(living) + "/maps");
  const ModuleMap map = or_fail(modules_of_traced(arena, living, *live), subject);
  ModuleBinaries binaries(session.finder(), map);
  Binary* program = map.modules().empty() ? nullptr : or_fail(binaries.of(map.modules().front()));
  if (program != nullptr && program->object().machine != kHost.machine) {
    throw Failure(subject + ": is built for another machine than spoor; take a core with gcore");
  }

  LivingMemory living_memory(*live);
  Runtimes& runtimes = *or_fail(Runtimes::create(
      living_memory, binaries, {RuntimeProcess::Kind::kOther, os::process_of(process)}));
  std::vector<TracedThread> threads = take_snapshot(process, memory, runtimes, {});
  const std::vector<uint64_t> missed = stacks_not_copied(arena, threads, memory, runtimes);
  if (!missed.empty()) threads = take_snapshot(process, memory, runtimes, missed);
  return or_fail(report_of_threads(arena, {}, threads, memory, runtimes, inspector), subject);
}

}  // namespace spoor::cli
