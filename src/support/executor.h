// Runs independent jobs. The engine starts no threads: it runs its jobs in turn, unless the command
// line or the library hands in an Executor that has some.
#pragma once

#include "base/function_ref.h"
#include "support/arena.h"

namespace spoor {

class Executor {
 public:
  // `scratch` is the job's own, and is emptied when it returns.
  using Job = FunctionRef<Status(size_t index, Arena& scratch)>;

  // Starts jobs 0 to count - 1 in that order and waits for them. A failure stops further starts.
  virtual Status run(size_t count, Job job) const {
    Arena scratch;
    for (size_t index = 0; index < count; ++index) {
      SPOOR_TRY(job(index, scratch));
      scratch.reset();
    }
    return {};
  }

  // How many jobs can run at once.
  virtual size_t width() const { return 1; }
};

inline constexpr Executor kInTurn;

// Lets work that cannot be divided run beside the jobs of other work that can.
class OverlappingExecutor final : public Executor {
 public:
  using Work = FunctionRef<Status()>;

  explicit OverlappingExecutor(const Executor& inner) : inner_(inner) {}

  // Runs both. `serial` becomes one more job of the first run() that `divided` asks for.
  Status overlap(Work serial, Work divided) {
    waiting_ = &serial;
    const Status status = divided();
    const bool has_run = std::exchange(waiting_, nullptr) == nullptr;
    return has_run || !status ? status : serial();
  }

  Status run(size_t count, Job job) const override {
    const Work* extra = std::exchange(waiting_, nullptr);
    if (extra == nullptr) return inner_.run(count, job);
    return inner_.run(count + 1, [&](size_t index, Arena& scratch) {
      return index == 0 ? (*extra)() : job(index - 1, scratch);
    });
  }

  size_t width() const override { return inner_.width(); }

 private:
  const Executor& inner_;
  mutable const Work* waiting_ = nullptr;
};

}  // namespace spoor
