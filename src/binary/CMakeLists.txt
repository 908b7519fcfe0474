target_sources(spoor_engine PRIVATE
  binary.cpp
  binary_file.cpp
  debuginfod.cpp
  finder.cpp
  hint.cpp
  links.cpp
  search.cpp
)
