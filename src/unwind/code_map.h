// What the unwinder asks about an address. A snapshot answers for crashes, cores and other
// processes; capture asks the running loader.
#pragma once

#include "target/module_map.h"
#include "unwind/file_tables.h"

namespace spoor {

class CodeMap {
 public:
  // Null if there is none. Only its place and segments need be set, and only until the next call.
  virtual const Module* module_at(uint64_t address) = 0;
  // What the file of the latest such module adds. It is empty if it cannot be had.
  virtual const FileTables& tables_of(const Module& module) = 0;

 protected:
  ~CodeMap() = default;
};

}  // namespace spoor
