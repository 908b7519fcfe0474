target_sources(spoor_engine PRIVATE
  core_bytes.cpp
  core_file.cpp
  core_layout.cpp
  core_memory.cpp
  core_modules.cpp
  core_notes.cpp
  kernel_registers.cpp
  local_memory.cpp
  module_binaries.cpp
  module_map.cpp
  other_process.cpp
  this_process.cpp
)
