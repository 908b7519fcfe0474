target_sources(spoor_engine PRIVATE
  core_modules.cpp
  local_memory.cpp
  module_binaries.cpp
  module_map.cpp
  other_process.cpp
  this_process.cpp
)
