#include "symbols/function_body.h"

#include "dwarf/line_program.h"
#include "dwarf/operations.h"
#include "dwarf/ranges.h"
#include "dwarf/tree.h"

namespace spoor {
namespace {

// A frame that is aligned anew has its slots counted from a register, not from its base.
bool is_slot(Bytes location) {
  namespace op = dwarf::op;
  if (location.size() < 2) return false;
  return location[0] == op::kFbreg || (location[0] >= op::kBreg0 && location[0] < op::kRegx &&
                                       location[1] != 0 && location.back() != op::kStackValue);
}

// Whether every parameter lives in a slot of the frame, which the prologue has yet to fill.
Result<bool> is_unoptimized(const dwarf::Die& function) {
  size_t parameters = 0;
  size_t in_slots = 0;
  SPOOR_TRY(dwarf::for_each_child(function, [&](const dwarf::Die& child) -> Status {
    if (child.tag() != dwarf::Tag::kFormalParameter) return {};
    ++parameters;
    in_slots += is_slot(SPOOR_TRY(child.find(dwarf::Attribute::kLocation)).bytes()) ? 1U : 0U;
    return {};
  }));
  return parameters > 0 && in_slots == parameters;
}

Result<std::optional<FileAddress>> second_row_in(AddressRange code, const dwarf::Unit& unit) {
  using Event = dwarf::LineMachine::Event;
  const dwarf::LineProgram* program = SPOOR_TRY(unit.line_program());
  if (program == nullptr) return std::nullopt;
  dwarf::LineMachine machine(*program, {});
  bool has_begun = false;
  for (Event event{}; (event = machine.next()) != Event::kEndOfProgram;) {
    const uint64_t address = machine.row().address;
    const bool is_inside = event == Event::kRow && code.contains(address);
    if (has_begun && is_inside && address != code.begin) return FileAddress{address};
    has_begun = is_inside && address == code.begin;
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<FileAddress>> body_of(Symbolizer& symbolizer, const dwarf::Die& function,
                                           Arena& scratch) {
  constexpr uint64_t kLongestPrologue = 1024;
  if (!SPOOR_TRY(is_unoptimized(function))) return std::nullopt;
  Vector<AddressRange> ranges(scratch);
  SPOOR_TRY(read_ranges(function, ranges));
  if (ranges.empty()) return std::nullopt;
  const AddressRange code = ranges[0];
  Location start;
  for (uint64_t offset = 0; offset < std::min(code.size(), kLongestPrologue); ++offset) {
    const FileAddress address{code.begin + offset};
    const Resolution answer = SPOOR_TRY(symbolizer.resolve({&address, 1}, scratch)).front();
    if (answer.frames.empty()) continue;
    if (offset == 0) start = answer.frames[0].location;
    if (answer.frames[0].location != start) return address;
  }
  // All of a function that a macro defines is at one place, but its body still has a row.
  return second_row_in(code, function.unit());
}

}  // namespace spoor
