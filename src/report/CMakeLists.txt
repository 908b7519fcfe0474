target_sources(spoor_engine PRIVATE
  assembler.cpp
  cause.cpp
  culprit.cpp
  destination.cpp
  inspected_stack.cpp
  inspection.cpp
  json.cpp
  naming.cpp
  settings.cpp
  short_names.cpp
  source_lines.cpp
  stack_text.cpp
  style.cpp
  text.cpp
  values_text.cpp
)
