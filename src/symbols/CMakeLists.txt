target_sources(spoor_engine PRIVATE
  dwarf_source.cpp
  inline_scopes.cpp
  symbol_names.cpp
  symbol_table.cpp
  symbolizer.cpp
  unit_frames.cpp
  unit_functions.cpp
  unit_lines.cpp
  unit_map.cpp
)
