# cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.21)
project(spoor_examples LANGUAGES C CXX)

if(NOT TARGET spoor::spoor)
  find_package(spoor REQUIRED)
endif()
set(SPOOR spoor::spoor CACHE STRING "spoor::spoor or spoor::static")
add_compile_options(-g)

add_executable(crash_report crash_report.c)
target_link_libraries(crash_report PRIVATE ${SPOOR})

add_executable(trace trace.c)
target_link_libraries(trace PRIVATE ${SPOOR})

add_executable(exception_trace exception_trace.cpp)
target_compile_features(exception_trace PRIVATE cxx_std_17)
target_link_libraries(exception_trace PRIVATE spoor::throw ${SPOOR})

# Only in Lua's archive can its loop be wrapped. Debian's package is liblua5.4-dev.
find_library(LUA_ARCHIVE liblua5.4.a)
find_path(LUA_HEADERS lua5.4/lua.h)
if(LUA_ARCHIVE AND LUA_HEADERS)
  add_executable(lua_trace lua_trace.c)
  target_include_directories(lua_trace PRIVATE ${LUA_HEADERS})
  target_link_libraries(lua_trace PRIVATE ${SPOOR} ${LUA_ARCHIVE} m ${CMAKE_DL_LIBS})
  target_link_options(lua_trace PRIVATE LINKER:--wrap=luaV_execute,--wrap=__longjmp_chk)
else()
  message(STATUS "Without liblua5.4.a, lua_trace is not built")
endif()
