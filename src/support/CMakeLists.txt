target_sources(spoor_engine PRIVATE
  arena.cpp
  json_writer.cpp
  path.cpp
  text_writer.cpp
)
