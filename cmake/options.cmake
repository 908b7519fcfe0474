# How all of the project's own code is compiled.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_compile_definitions(_FILE_OFFSET_BITS=64)
add_link_options(-Wl,--gc-sections)

# On 32-bit Arm, code without exceptions gets no unwind tables unless it asks. GCC also remarks on a
# change that it made to its calling convention in 2017.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")
  add_compile_options(-funwind-tables -Wno-psabi)
endif()

if(SPOOR_WERROR)
  add_compile_options(-Werror)
endif()

if(SPOOR_SANITIZERS)
  add_compile_options(-fsanitize=${SPOOR_SANITIZERS} -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SPOOR_SANITIZERS})
endif()
