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
