// From the addresses of one binary to frames.
//
// If the cache has an index of the binary, that answers. Otherwise DWARF is asked first, and Go's
// table and the symbols fill in whatever it leaves out. Damage costs the frames that it touches and
// adds to the Finder's warnings; the only error is running out of memory.
//
// Nothing is read until it is needed, and what was read is kept in the Finder's arena. Many
// addresses in one call cost far less than one call each. Thread-safe.
#pragma once

#include "base/address.h"
#include "binary/binary.h"
#include "support/executor.h"
#include "symbols/frame.h"

namespace spoor {

class DwarfSource;
class Index;
class Sources;
class SymbolNames;
struct Batch;

struct SymbolizerOptions {
  std::string_view cache_directory;  // Where indexes are read from. Empty: none is used.
  const Executor* executor = &kInTurn;
};

// The folder that SPOOR_CACHE, XDG_CACHE_HOME or HOME leads to. Empty if the cache is off.
Result<std::string_view> default_cache_directory(Arena& arena);

class Symbolizer {
 public:
  static Result<Symbolizer*> create(Binary& binary, const SymbolizerOptions& options = {});

  Binary& binary() const { return binary_; }

  // An answer for each address, in their order, allocated in `results`. To resolve a return
  // address, pass its call site.
  Result<std::span<const Resolution>> resolve(std::span<const FileAddress> addresses,
                                              Arena& results);

  // The address of the symbol with this name, mangled or not.
  Result<std::optional<FileAddress>> find_symbol(std::string_view name);

  // Whether answers had to be read from so much DWARF that an index would have been much quicker.
  bool would_gain_from_index() const;

  // The binary's DWARF, for what frames do not hold. Null if it has none. Not thread-safe.
  Result<DwarfSource*> dwarf();

 private:
  friend class Arena;
  Symbolizer(Binary& binary, const SymbolizerOptions& options)
      : binary_(binary), options_(options) {}

  Result<Sources*> sources();
  Result<const Index*> index();
  Status fill(const Batch& batch);

  Binary& binary_;
  const SymbolizerOptions options_;
  os::Mutex mutex_;
  std::optional<const Index*> index_;
  Sources* sources_ = nullptr;
  SymbolNames* names_ = nullptr;
};

}  // namespace spoor
