# No signal handler reaches the doctor, so it is not part of the engine.
add_library(spoor_doctor STATIC
  cures.cpp
  debugging.cpp
  doctor.cpp
  explain_libraries.cpp
  explain_symbols.cpp
  faults.cpp
  files.cpp
  load.cpp
  loader_cache.cpp
  loading.cpp
  near_miss.cpp
  neighbours.cpp
  packages.cpp
  producers.cpp
  scripts.cpp
  start.cpp
  system.cpp
  text.cpp
  unwind_coverage.cpp
)
target_link_libraries(spoor_doctor PUBLIC spoor_engine)
spoor_unite_folders(spoor_doctor)
