target_sources(spoor_command PRIVATE
  as_data.cpp
  as_page.cpp
  as_text.cpp
  group.cpp
  grouper.cpp
  machinery.cpp
  plain_name.cpp
  signature.cpp
)

# The page, with its style and scripts in it, as a string literal.
foreach(name page.html page.css flame.js page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} ${name})
endforeach()
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(${page.html})page\"\n" @ONLY)
target_include_directories(spoor_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
