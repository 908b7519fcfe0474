target_sources(spoor_engine PRIVATE
  binary.cpp
  binary_file.cpp
  finder.cpp
  links.cpp
  search.cpp
)
