# Unit tests mirror src/. Those in e2e/ drive the built product, and are run by pytest.
find_package(GTest REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests ${unit_tests})
target_include_directories(unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit_tests PRIVATE spoor_engine GTest::gtest_main)
# Tests spend their time in the engine, so optimizing them would only slow the build.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE <gtest/gtest.h>)
add_test(NAME unit_tests COMMAND unit_tests)
