# Debian has no simdjson for MinGW, so the reader of reports is built in, with another parser.
target_sources(spoor_command PRIVATE saved/json_built_in.cpp saved/report_reader.cpp
                                     ../os/windows/wide_main.cpp)
target_compile_definitions(spoor_command PRIVATE SPOOR_HAVE_NLOHMANN_JSON=1)
target_link_options(spoor_command PRIVATE -municode)

# These two are all headers, so the host's copies serve. Links keep its other headers out of sight.
set(borrowed ${CMAKE_CURRENT_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${borrowed})
foreach(header CLI/App.hpp nlohmann/json.hpp)
  cmake_path(GET header PARENT_PATH name)
  find_path(SPOOR_${name}_INCLUDE ${header} PATHS /usr/include CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
  file(CREATE_LINK ${SPOOR_${name}_INCLUDE}/${name} ${borrowed}/${name} SYMBOLIC)
endforeach()
target_include_directories(spoor_command SYSTEM PRIVATE ${borrowed})
