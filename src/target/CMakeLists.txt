target_sources(spoor_engine PRIVATE
  local_memory.cpp
  module_binaries.cpp
  module_map.cpp
  this_process.cpp
)
