#include "cli/ordered_output.h"

#include <atomic>

namespace spoor::cli {

void print_in_order(Session& session, size_t count,
                    FunctionRef<void(size_t item, TextWriter& out)> print) {
  constexpr size_t kItemsPerPage = 1024;
  if (count <= kItemsPerPage) {
    for (size_t item = 0; item < count; ++item) print(item, session.out());
    return session.flush();
  }

  // Jobs start in order, so the one whose turn it is has always started.
  std::atomic<size_t> turn = 0;
  or_fail(session.executor().run(
      (count + kItemsPerPage - 1) / kItemsPerPage, [&](size_t page, Arena& scratch) -> Status {
        StringWriter text(scratch);
        Status status;
        try {
          for (size_t item = page * kItemsPerPage;
               item < std::min(count, (page + 1) * kItemsPerPage); ++item) {
            print(item, text);
          }
        } catch (const std::exception&) {
          status = Error::out_of_memory();  // Formatting can fail in no other way.
        }
        if (!text.text()) status = text.text().error();

        for (size_t current = 0; (current = turn) != page;) turn.wait(current);
        if (status) (void)session.out().write_through(*text.text());  // flush() reports a failure.
        ++turn;
        turn.notify_all();
        return status;
      }));
  session.flush();
}

}  // namespace spoor::cli
