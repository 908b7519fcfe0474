target_sources(spoor_engine PRIVATE
  abbrev.cpp
  aranges.cpp
  debug_info.cpp
  declaration.cpp
  die.cpp
  expression.cpp
  form.cpp
  frame_index.cpp
  frame_row.cpp
  frame_section.cpp
  line_program.cpp
  line_table.cpp
  ranges.cpp
  split.cpp
  unit.cpp
)
