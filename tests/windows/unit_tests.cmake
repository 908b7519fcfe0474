# The unit tests that run under Wine: this folder's, and those whose code depends on the system or
# on the width of `long`.
file(GLOB unit_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_test.cpp)
list(APPEND unit_tests
  base/cursor_test.cpp
  codec/demangle_test.cpp
  codec/lazy_bytes_test.cpp
  support/arena_test.cpp
  support/text_test.cpp
  symbols/symbolizer_test.cpp
)
# Its functions are to have the prologues and epilogues of optimized code.
set_source_files_properties(windows/stepping_test.cpp
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# Debian has GoogleTest for MinGW only as source.
set(SPOOR_GTEST_SOURCE /usr/src/googletest/googletest CACHE PATH "GoogleTest's sources")
add_library(gtest_main STATIC ${SPOOR_GTEST_SOURCE}/src/gtest-all.cc
                              ${SPOOR_GTEST_SOURCE}/src/gtest_main.cc)
target_include_directories(gtest_main SYSTEM PUBLIC ${SPOOR_GTEST_SOURCE}/include ${SPOOR_GTEST_SOURCE})
target_compile_options(gtest_main PRIVATE -O0 -w)
set(test_libraries gtest_main)
