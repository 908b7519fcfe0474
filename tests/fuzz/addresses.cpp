// Addresses as people type them, and llvm-symbolizer's requests.
#include "cli/llvm/request.h"
#include "cli/typed_address.h"
#include "fuzz.h"

namespace spoor {

Status fuzz(Bytes input) {
  const std::string_view line = as_text(input);
  for (const std::string_view binary : {"", "prog"}) {
    const cli::llvm::Request request = cli::llvm::parse_request(line, {.binary = binary});
    touch(request.binary);
    touch(request.symbol);
    require(request.fault == nullptr || (!request.address && request.symbol.empty()),
            "a faulty request asks for nothing");
  }
  const cli::TypedAddress typed = SPOOR_TRY(cli::parse_address(line));
  touch(typed.symbol);
  Arena arena;
  const Result<cli::TypedAddress> again =
      cli::parse_address(SPOOR_TRY(concat(arena, Hex{typed.offset})));
  require(again && again->offset == typed.offset, "what is printed can be read");
  return {};
}

}  // namespace spoor
