target_sources(spoor_engine PRIVATE
  demangle.cpp
  inflater_${spoor_inflater}.cpp
  java_names.cpp
  lazy_bytes.cpp
  xz.cpp
  zstd.cpp
  zstd_stream.cpp
)
target_compile_definitions(spoor_engine PRIVATE ${spoor_codec_definitions})
target_include_directories(spoor_engine SYSTEM PRIVATE ${spoor_codec_includes})
target_link_libraries(spoor_engine PRIVATE ${spoor_codec_libraries})
