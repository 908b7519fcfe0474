target_sources(spoor_engine PRIVATE
  abbrev.cpp
  aranges.cpp
  debug_info.cpp
  declaration.cpp
  die.cpp
  form.cpp
  line_program.cpp
  line_table.cpp
  ranges.cpp
  split.cpp
  unit.cpp
)
