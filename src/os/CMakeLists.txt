target_sources(spoor_engine PRIVATE
  linux/environment.cpp
  linux/file.cpp
  linux/mutex.cpp
  linux/pages.cpp
  linux/processors.cpp
  linux/stack.cpp
)
