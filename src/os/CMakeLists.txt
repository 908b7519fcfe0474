target_sources(spoor_engine PRIVATE
  linux/address_space.cpp
  linux/background.cpp
  linux/context.cpp
  linux/environment.cpp
  linux/fault.cpp
  linux/file.cpp
  linux/file_system.cpp
  linux/launch.cpp
  linux/loader.cpp
  linux/mutex.cpp
  linux/pages.cpp
  linux/parking.cpp
  linux/processors.cpp
  linux/program_start.cpp
  linux/reserves.cpp
  linux/self.cpp
  linux/shared_library.cpp
  linux/signal_stack.cpp
  linux/signals.cpp
  linux/stack.cpp
  linux/thread_stack.cpp
  linux/thrown.cpp
  linux/tracing.cpp
)
target_link_libraries(spoor_engine PRIVATE ${CMAKE_DL_LIBS})
