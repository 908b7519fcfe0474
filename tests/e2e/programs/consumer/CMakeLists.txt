# A project that builds Stackspoor as part of itself, and the examples with it.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(spoor SOURCE_DIR ${SOURCES})
FetchContent_MakeAvailable(spoor)

add_subdirectory(${SOURCES}/examples examples)
