#include "unwind/unwinder.h"

#include <gtest/gtest.h>
#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <functional>
#include <thread>

#include "arch/host.h"
#include "unwind/own_stack.h"

namespace spoor {
namespace {

using FrameAddresses = std::vector<uint64_t>;

class UnwinderTest : public testing::Test {
 public:
  static inline UnwinderTest* current = nullptr;
  void SetUp() override { current = this; }

  // Calls `leaf` under `depth` frames, each of which notes where it returns to.
  [[gnu::noinline]] void descend(int depth, const std::function<void()>& leaf) {
    returns.insert(returns.begin(), RETURN_ADDRESS());
    depth > 1 ? descend(depth - 1, leaf) : leaf();
    asm volatile("");
  }

  [[gnu::noinline]] void unwind_here() { trace = stack.unwind(current_registers()); }

  bool passes_through_noted_frames() const {
    const FrameAddresses found = addresses_of(trace);
    return std::search(found.begin(), found.end(), returns.begin(), returns.end()) != found.end();
  }

  OwnStack stack;
  FrameAddresses returns;
  RawTrace trace;
};

class ScopedHandler {
 public:
  ScopedHandler(int number, void (*handler)(int, siginfo_t*, void*)) : number_(number) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(number, &action, &previous_);
  }
  ~ScopedHandler() { sigaction(number_, &previous_, nullptr); }

 private:
  int number_;
  struct sigaction previous_ {};
};

TEST_F(UnwinderTest, ReachesTheOutermostFrame) {
  descend(5, [&] { unwind_here(); });
  EXPECT_TRUE(passes_through_noted_frames());
  EXPECT_EQ(name_of(trace.end), "outermost frame");
  EXPECT_EQ(trace.frames[0].kind, AddressKind::kInstruction);
  EXPECT_EQ(trace.frames[1].kind, AddressKind::kReturn);
  EXPECT_FALSE(is_guess(trace.frames[2].method));
}

TEST_F(UnwinderTest, ReachesTheStartOfAThread) {
  std::thread([&] { descend(3, [&] { unwind_here(); }); }).join();
  EXPECT_TRUE(passes_through_noted_frames());
  EXPECT_EQ(name_of(trace.end), "outermost frame");
}

TEST_F(UnwinderTest, PassesThroughASignalHandler) {
  const ScopedHandler handler(SIGUSR1, [](int, siginfo_t*, void*) { current->unwind_here(); });
  descend(3, [] { EXPECT_EQ(raise(SIGUSR1), 0); });
  EXPECT_TRUE(passes_through_noted_frames());
  const auto struck =
      std::ranges::find(trace.frames, UnwindMethod::kSignalContext, &RawFrame::method);
  ASSERT_NE(struck, trace.frames.end());
  EXPECT_EQ(struck->kind, AddressKind::kInstruction);
  EXPECT_EQ(struck[-1].kind, AddressKind::kInstruction);  // The trampoline.
}

TEST_F(UnwinderTest, RecoversFromACallThroughABadPointer) {
  static sigjmp_buf escape;
  const ScopedHandler handler(SIGSEGV, [](int, siginfo_t*, void* context) {
    current->trace = current->stack.unwind(registers_of(context));
    siglongjmp(escape, 1);
  });
  static uint64_t data[4];
  for (const uintptr_t target : {uintptr_t{0}, uintptr_t{0xbad0}, os::address_of(data)}) {
    returns.clear();
    descend(
        3, [&]() __attribute__((no_sanitize("undefined"))) {
          // NOLINTNEXTLINE(*-no-int-to-ptr, *CallAndMessage)
          if (sigsetjmp(escape, 1) == 0) reinterpret_cast<void (*)()>(target)();
        });
    EXPECT_EQ(trace.frames[0].address, target);
    EXPECT_EQ(trace.frames[1].method, UnwindMethod::kCallSite);
    EXPECT_TRUE(passes_through_noted_frames());
  }
}

TEST_F(UnwinderTest, EndsAtTheStartOfAFiber) {
  std::vector<char> memory(512 * kKiB);
  ucontext_t scheduler;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  fiber.uc_link = &scheduler;
  makecontext(
      &fiber, [] { current->descend(2, [] { current->unwind_here(); }); }, 0);
  swapcontext(&scheduler, &fiber);
  EXPECT_TRUE(passes_through_noted_frames());
  EXPECT_EQ(name_of(trace.end), "outermost frame");
}

TEST_F(UnwinderTest, KeepsBothEndsOfADeepStack) {
  std::vector<RawTrace> traces;
  for (const int depth : {1, 1000, 1001}) {
    descend(depth, [&] { unwind_here(); });
    traces.push_back(trace);
  }
  const size_t shallow = traces[0].frames.size();
  EXPECT_EQ(traces[0].left_out, 0U);
  EXPECT_EQ(traces[1].frames.size(), RawTrace::kMaxFrames);
  EXPECT_EQ(traces[1].left_out, shallow + 999 - RawTrace::kMaxFrames);
  EXPECT_EQ(traces[2].left_out, traces[1].left_out + 1);
  for (const RawTrace& deep : traces) {
    EXPECT_EQ(deep.frames.back().address, traces[0].frames.back().address);
    EXPECT_TRUE(std::is_sorted(deep.frames.begin(), deep.frames.end(),
                               [](auto a, auto b) { return a.stack_pointer < b.stack_pointer; }));
  }
}

TEST_F(UnwinderTest, SaysThatAStackCannotBeRead) {
  Registers registers = current_registers();
  for (unsigned number = 0; number < kMaxRegisters; ++number) registers.set(number, 0x100);
  trace = stack.unwind(registers);
  EXPECT_EQ(trace.frames.size(), 1U);
  EXPECT_EQ(trace.end, StackEnd::kUnreadableMemory);
}

}  // namespace
}  // namespace spoor
