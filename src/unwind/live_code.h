// The code of this process as it is at this moment. Signal-safe and lock-free.
#pragma once

#include "os/loader.h"
#include "unwind/code_map.h"

namespace spoor {

// For one thread. What it reads from a file is kept for all of them, in pages of its own.
class LiveCode final : public CodeMap {
 public:
  const Module* module_at(uint64_t address) override;
  const FileTables& tables_of(const Module& module) override;

 private:
  os::LoadedImage image_;
  Module module_;
  std::array<Segment, 16> segments_;
};

}  // namespace spoor
