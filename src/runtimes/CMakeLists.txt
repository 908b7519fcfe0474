target_sources(spoor_engine PRIVATE
  hooks.cpp
  interpreted_capture.cpp
  jit_objects.cpp
  method_reader.cpp
  method_tree.cpp
  perf_map.cpp
  python.cpp
  python_code.cpp
  python_layout.cpp
  registry.cpp
  registry_view.cpp
  runtimes.cpp
)
target_include_directories(spoor_engine PUBLIC ${PROJECT_SOURCE_DIR}/include)
