find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)

add_executable(spoor_command
  addr2line.cpp
  cache.cpp
  command.cpp
  doctor.cpp
  group.cpp
  index.cpp
  leaks.cpp
  line_input.cpp
  llvm/answerer.cpp
  llvm/json_style.cpp
  llvm/request.cpp
  llvm/settings.cpp
  llvm/source_context.cpp
  llvm/text_style.cpp
  llvm_symbolizer.cpp
  locations.cpp
  main.cpp
  name_cache.cpp
  option_table.cpp
  ordered_output.cpp
  preload.cpp
  progress_line.cpp
  resolve.cpp
  resolve_addresses.cpp
  run.cpp
  saved/answer_memo.cpp
  saved/json_module.cpp
  saved/log_filler.cpp
  saved/log_placer.cpp
  saved/log_syntax.cpp
  saved/module_shelf.cpp
  saved/report_batch.cpp
  saved/report_sieve.cpp
  saved/resolve_saved.cpp
  saved/saved_input.cpp
  session.cpp
  stack.cpp
  thread_pool.cpp
  trace/address_space.cpp
  trace/break_finder.cpp
  trace/live_process.cpp
  trace/traced_report.cpp
  trace/tracer.cpp
  typed_address.cpp
)
set_target_properties(spoor_command PROPERTIES OUTPUT_NAME spoor)
target_compile_definitions(spoor_command PRIVATE SPOOR_VERSION="${PROJECT_VERSION}")
target_link_libraries(spoor_command PRIVATE spoor_doctor spoor_engine CLI11::CLI11 Threads::Threads)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE locations.cpp PROPERTY COMPILE_DEFINITIONS SPOOR_LIBRARIES_FROM_PROGRAM="${libraries}")
install(TARGETS spoor_command)

# With an index, loading libstdc++.so would be half of a whole run.
if(NOT SPOOR_SANITIZERS)
  target_link_options(spoor_command PRIVATE -static-libstdc++ -static-libgcc)
endif()
target_link_libraries(spoor_command PRIVATE spoor_leaks_core)
add_subdirectory(group)
include(stand_ins.cmake)

# See saved/report_reader.h.
add_library(spoor_json MODULE saved/report_reader.cpp)
set_target_properties(spoor_json PROPERTIES
  PREFIX "" OUTPUT_NAME json LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/spoor)
target_link_libraries(spoor_json PRIVATE spoor_engine simdjson::simdjson)
add_dependencies(spoor_command spoor_json)
install(TARGETS spoor_json DESTINATION ${CMAKE_INSTALL_LIBDIR}/spoor)
