// What ties a process to the files that it leaves for tools. Signal-safe.
#pragma once

#include <cstdint>
#include <optional>

namespace spoor::os {

struct ProcessIdentity {
  uint64_t own_id = 0;      // As it sees itself, which differs in a container.
  uint64_t user = 0;        // Who owns the files that it creates.
  uint64_t started_ns = 0;  // Since the epoch. Zero if unknown.
};

// Nothing if it is gone or hidden, or the system does not tell.
std::optional<ProcessIdentity> identify_process(uint64_t id);

}  // namespace spoor::os
