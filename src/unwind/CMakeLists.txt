target_sources(spoor_engine PRIVATE
  apply_rule.cpp
  arm_tables.cpp
  call_site.cpp
  file_tables.cpp
  loaded_tables.cpp
  signal_frame.cpp
  step.cpp
  unwinder.cpp
)
