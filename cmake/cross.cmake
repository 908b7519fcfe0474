# A toolchain file for Debian's cross compilers:
#
#   cmake --toolchain cmake/cross.cmake -DSPOOR_TRIPLET=aarch64-linux-gnu -DSPOOR_SYSROOT=DIR ...
#
# DIR holds the target's development packages, unpacked. `./dev install --target` makes one.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SPOOR_TRIPLET SPOOR_SYSROOT)

set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${SPOOR_TRIPLET}")
set(CMAKE_C_COMPILER ${SPOOR_TRIPLET}-gcc)
set(CMAKE_CXX_COMPILER ${SPOOR_TRIPLET}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${SPOOR_TRIPLET})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${SPOOR_TRIPLET})

# Packages that are the same for every processor, such as CLI11, may come from the host.
set(CMAKE_FIND_ROOT_PATH ${SPOOR_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE BOTH)

# A sysroot's links to shared libraries lead nowhere unless those were unpacked too.
set(ZLIB_USE_STATIC_LIBS ON)

# What is built then runs on a target that has nothing but its C and C++ libraries.
set(SPOOR_STATIC_CODECS ON CACHE BOOL "")
