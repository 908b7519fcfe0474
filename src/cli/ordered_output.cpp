#include "cli/ordered_output.h"

#include <atomic>

namespace spoor::cli {
namespace {

// No exception may leave a thread, and a job that reads or formats can fail in no other way.
Status catching_exhaustion(FunctionRef<void()> work) {
  try {
    work();
    return {};
  } catch (const std::exception&) {
    return Error::out_of_memory();
  }
}

}  // namespace

void run_jobs(Session& session, size_t count, FunctionRef<void(size_t index, Arena& scratch)> job) {
  or_fail(session.executor().run(count, [&](size_t index, Arena& scratch) {
    return catching_exhaustion([&] { job(index, scratch); });
  }));
}

void print_in_order(Session& session, size_t count, size_t items_per_page,
                    FunctionRef<void(size_t item, TextWriter& out, Arena& scratch)> print) {
  if (count <= items_per_page) {
    Arena scratch;
    for (size_t item = 0; item < count; ++item) print(item, session.out(), scratch);
    return session.flush();
  }

  // Jobs start in order, so the one whose turn it is has always started.
  std::atomic<size_t> turn = 0;
  or_fail(session.executor().run(
      (count + items_per_page - 1) / items_per_page, [&](size_t page, Arena& scratch) -> Status {
        StringWriter text(scratch);
        Status status = catching_exhaustion([&] {
          const size_t end = std::min(count, (page + 1) * items_per_page);
          for (size_t item = page * items_per_page; item < end; ++item) print(item, text, scratch);
        });
        if (!text.text()) status = text.text().error();

        for (size_t current = 0; (current = turn) != page;) turn.wait(current);
        if (status) (void)session.out().write_through(*text.text());  // flush() reports a failure.
        ++turn;
        turn.notify_all();
        return status;
      }));
  session.flush();
}

void print_in_order(Session& session, size_t count,
                    FunctionRef<void(size_t item, TextWriter& out)> print) {
  constexpr size_t kLinesPerPage = 1024;
  print_in_order(session, count, kLinesPerPage,
                 [&](size_t item, TextWriter& out, Arena& /*scratch*/) { print(item, out); });
}

}  // namespace spoor::cli
