target_sources(spoor_engine PRIVATE
  linux/address_space.cpp
  linux/background.cpp
  linux/context.cpp
  linux/environment.cpp
  linux/file.cpp
  linux/file_system.cpp
  linux/loader.cpp
  linux/mutex.cpp
  linux/pages.cpp
  linux/processors.cpp
  linux/shared_library.cpp
  linux/stack.cpp
)
target_link_libraries(spoor_engine PRIVATE ${CMAKE_DL_LIBS})
