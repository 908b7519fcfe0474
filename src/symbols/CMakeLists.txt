target_sources(spoor_engine PRIVATE
  dwarf_source.cpp
  index.cpp
  index_builder.cpp
  index_cache.cpp
  index_key.cpp
  index_tables.cpp
  indexing.cpp
  inline_scopes.cpp
  sources.cpp
  symbol_names.cpp
  symbol_table.cpp
  symbolizer.cpp
  unit_frames.cpp
  unit_functions.cpp
  unit_lines.cpp
  unit_map.cpp
)
