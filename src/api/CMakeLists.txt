# The libraries that programs link or preload. See cmake/libraries.cmake for how each is made.
include(${PROJECT_SOURCE_DIR}/cmake/libraries.cmake)
set(hooks ${PROJECT_SOURCE_DIR}/src/os/linux/hooks)

add_library(spoor_api OBJECT
  capture.cpp
  crash.cpp
  frames.cpp
  libraries.cpp
  resolver.cpp
  status.cpp
  ${hooks}/pthread_create.cpp
)
spoor_compile_as_engine(spoor_api)

spoor_shared_library(spoor_shared FILE spoor TARGET spoor
  SOURCES $<TARGET_OBJECTS:spoor_api>
  EXPORTS "spoor_*" pthread_create)
set_target_properties(spoor_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

spoor_shared_library(spoor_crash FILE spoor-crash TARGET crash
  SOURCES crash_preload.cpp ${hooks}/pthread_create.cpp ${hooks}/sigaction.cpp
          ${hooks}/start_main.cpp ${hooks}/thrd_create.cpp
  EXPORTS __libc_start_main pthread_create pthread_sigmask sigaction signal sigprocmask
          thrd_create)
target_link_options(spoor_crash PRIVATE LINKER:-z,initfirst)

spoor_shared_library(spoor_leaks FILE spoor-leaks TARGET leaks
  SOURCES leaks_preload.cpp ${hooks}/start_main.cpp
  EXPORTS spoor_check_leaks __libc_start_main dlclose mmap mmap64 mremap munmap "_Znw?St11align_val_t"
          aligned_alloc calloc free malloc malloc_usable_size memalign posix_memalign pvalloc
          realloc reallocarray valloc)
target_link_libraries(spoor_leaks PRIVATE $<BUILD_INTERFACE:spoor_leaks_core>)

add_library(spoor_static STATIC $<TARGET_OBJECTS:spoor_api> ${spoor_archive_objects})
target_link_libraries(spoor_static INTERFACE ${spoor_archive_libraries})
target_link_options(spoor_static INTERFACE ${spoor_archive_options})
spoor_publish(spoor_static FILE spoor TARGET static)

add_library(spoor_throw STATIC throw_hook.cpp throw_sites.cpp ../os/linux/thrown.cpp)
spoor_compile_as_engine(spoor_throw)
target_link_options(spoor_throw INTERFACE ${spoor_throw_options})
spoor_publish(spoor_throw FILE spoor-throw TARGET throw)

# The heap's tables are initialized at compile time, and are too large for clang's default budget.
target_compile_options(spoor_leaks PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fconstexpr-steps=100000000>)

spoor_install_package_files()
