#include "symbols/symbolizer.h"

#include "symbols/dwarf_source.h"
#include "symbols/symbol_names.h"
#include "symbols/symbol_table.h"

namespace spoor {

Result<std::string_view> default_cache_directory(Arena&) { return std::string_view(); }

Result<Symbolizer*> Symbolizer::create(Binary& binary, const SymbolizerOptions& options) {
  return binary.finder().arena().make<Symbolizer>(binary, options);
}

Result<std::span<SymbolSource* const>> Symbolizer::sources() {
  if (sources_.empty()) {
    SymbolTable* symbols = SPOOR_TRY(SymbolTable::read(binary_));
    dwarf_ = SPOOR_TRY(DwarfSource::open(binary_, *symbols, *options_.executor));
    Vector<SymbolSource*> sources(binary_.finder().arena());
    if (dwarf_ != nullptr) SPOOR_TRY(sources.push(dwarf_));
    SPOOR_TRY(sources.push(symbols));
    sources_ = sources.span();
  }
  return sources_;
}

Result<DwarfSource*> Symbolizer::dwarf() {
  SPOOR_TRY(sources());
  return dwarf_;
}

Status Symbolizer::fill(const Batch& batch) {
  for (SymbolSource* source : SPOOR_TRY(sources())) SPOOR_TRY(source->fill(batch));
  return {};
}

Result<std::span<const Resolution>> Symbolizer::resolve(std::span<const FileAddress> addresses,
                                                        Arena& results) {
  if (addresses.empty()) return std::span<const Resolution>();
  struct Query {
    uint64_t address;
    size_t position;
  };
  Arena scratch;
  const std::span<Query> queries = SPOOR_TRY(scratch.uninitialized<Query>(addresses.size()));
  for (size_t i = 0; i < addresses.size(); ++i) queries[i] = {addresses[i].value, i};
  SPOOR_TRY(radix_sort(queries, scratch, [](const Query& query) { return query.address; }));
  Vector<uint64_t> distinct(scratch);
  SPOOR_TRY(distinct.reserve(queries.size()));
  for (const Query& query : queries) {
    if (distinct.empty() || distinct.back() != query.address)
      SPOOR_TRY(distinct.push(query.address));
  }

  const std::span<Resolution> sorted = SPOOR_TRY(scratch.array<Resolution>(distinct.size()));
  {
    const os::Lock lock(mutex_);
    SPOOR_TRY(fill({distinct.span(), sorted, results}));
  }

  const std::span<Resolution> answers =
      SPOOR_TRY(results.uninitialized<Resolution>(addresses.size()));
  size_t next = 0;
  for (const Query& query : queries) {
    if (distinct[next] != query.address) ++next;
    answers[query.position] = sorted[next];
  }
  return answers;
}

Result<std::optional<FileAddress>> Symbolizer::find_symbol(std::string_view name) {
  const os::Lock lock(mutex_);
  if (names_ == nullptr) names_ = SPOOR_TRY(SymbolNames::read(binary_));
  return names_->find(name);
}

}  // namespace spoor
