#include "values/program.h"

#include "dwarf/ranges.h"
#include "symbols/dwarf_source.h"

namespace spoor {
namespace {

using dwarf::Die;
using dwarf::Tag;

Status read_ranges(const Die& die, Vector<AddressRange>& ranges) {
  dwarf::Extent extent;
  SPOOR_TRY(die.for_each_attribute(
      [&](dwarf::Attribute name, const dwarf::Value& value) { extent.take(name, value); }));
  ranges.clear();
  return dwarf::append_ranges(die.unit(), extent, ranges);
}

// The same chain of inlined calls as the symbolizer finds: that of the last one to cover the
// address.
Result<std::span<const Die>> path_to(uint64_t address, const Die& function, Arena& arena,
                                     Arena& scratch) {
  Vector<Die> open(scratch);  // At each depth.
  Vector<Die> path(arena);
  Vector<AddressRange> ranges(scratch);
  SPOOR_TRY(open.push(function));
  SPOOR_TRY(path.push(function));
  dwarf::DieWalker walker(function);
  while (walker.next()) {
    const Die die = walker.die();
    open.truncate(walker.depth());
    SPOOR_TRY(open.push(die));
    if (die.tag() == Tag::kSubprogram) walker.skip_children();
    const bool is_block_on_path =
        die.tag() == Tag::kLexicalBlock && is_same(open[open.size() - 2], path.back());
    if (die.tag() != Tag::kInlinedSubroutine && !is_block_on_path) continue;
    SPOOR_TRY(read_ranges(die, ranges));
    if (std::any_of(ranges.begin(), ranges.end(),
                    [&](AddressRange range) { return range.contains(address); })) {
      path.clear();
      SPOOR_TRY(path.append(open.span()));
    }
  }
  SPOOR_TRY(walker.status());
  return path.span();
}

}  // namespace

// GCC lists the range that is entered first, although a cold part may lie below it.
Result<std::optional<FileAddress>> entry_of(const Die& function, Arena& scratch) {
  if (!function.abbrev().has_code) return std::nullopt;
  Vector<AddressRange> ranges(scratch);
  SPOOR_TRY(read_ranges(function, ranges));
  return ranges.empty() ? std::nullopt : std::optional(FileAddress{ranges[0].begin});
}

std::string_view called_name(std::string_view symbol) {
  for (const std::string_view mark : {"@", ".lto_priv.", ".llvm.", ".localalias"}) {
    symbol = symbol.substr(0, symbol.find(mark));
  }
  return symbol;
}

Status Program::prepare(const Module& module, std::span<uint64_t> addresses) {
  Symbolizer* symbolizer = addresses.empty() ? nullptr : SPOOR_TRY(open_(module));
  DwarfSource* source = symbolizer != nullptr ? SPOOR_TRY(symbolizer->dwarf()) : nullptr;
  if (source == nullptr) return {};
  Arena scratch;
  addresses = SPOOR_TRY(sort_distinct(addresses, scratch));
  return source->fill({addresses, SPOOR_TRY(scratch.array<Resolution>(addresses.size())), scratch});
}

Result<const Scopes*> Program::scopes_at(const Module& module, FileAddress address) {
  const uint64_t key = module.bias.to_runtime(address).value;
  if (const Scopes* const* known = scopes_.find(key)) return *known;
  const Result<const Scopes*> scopes = read_scopes(module, address);
  if (!scopes) SPOOR_TRY(tolerate(scopes.error(), module));
  return *SPOOR_TRY(scopes_.insert(key, scopes.value_or(nullptr))).value;
}

Result<const Scopes*> Program::read_scopes(const Module& module, FileAddress address) {
  Symbolizer* symbolizer = SPOOR_TRY(open_(module));
  DwarfSource* source = symbolizer != nullptr ? SPOOR_TRY(symbolizer->dwarf()) : nullptr;
  const std::optional<Die> function =
      source != nullptr ? SPOOR_TRY(source->function_at(address.value)) : std::nullopt;
  if (!function) return nullptr;

  Arena scratch;
  Scopes scopes{.path = SPOOR_TRY(path_to(address.value, *function, arena_, scratch)),
                .entry = SPOOR_TRY(entry_of(*function, scratch)).value_or(address)};
  const FileAddress both[] = {scopes.entry, address};
  const std::span<const Resolution> answers = SPOOR_TRY(symbolizer->resolve(both, scratch));
  const auto place = [](const Resolution& answer) {
    return answer.frames.empty() ? Location() : answer.frames[0].location;
  };
  scopes.is_in_prologue = place(answers[0]) == place(answers[1]);
  if (answers[0].symbol.address == scopes.entry.value) scopes.symbol = answers[0].symbol.name;
  return SPOOR_TRY(arena_.make<Scopes>(scopes));
}

Result<const Program::Functions*> Program::functions_of(const Module& module) {
  if (const Functions* const* known = functions_.find(&module)) return *known;
  Functions* functions = SPOOR_TRY(arena_.make<Functions>(arena_));
  if (Symbolizer* symbolizer = SPOOR_TRY(open_(module))) {
    SPOOR_TRY(for_each_symbol(symbolizer->binary(), [&](const Symbol& symbol) -> Status {
      if (symbol.kind != Symbol::Kind::kFunction) return {};
      const FileAddress entry{symbol.address};
      std::optional<FileAddress>& only =
          *SPOOR_TRY(functions->insert(called_name(symbol.name), entry)).value;
      if (only != entry) only.reset();
      return {};
    }));
  }
  return *SPOOR_TRY(functions_.insert(&module, functions)).value;
}

Result<Callee> Program::function_named(const Module& module, std::string_view name) {
  const std::optional<FileAddress>* entry = SPOOR_TRY(functions_of(module))->find(name);
  return entry != nullptr && *entry ? Callee{&module, **entry} : Callee();
}

}  // namespace spoor
