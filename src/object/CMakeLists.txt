target_sources(spoor_engine PRIVATE
  elf.cpp
  elf_dynamic.cpp
  elf_linkage.cpp
  elf_relocations.cpp
  elf_symbols.cpp
  object_file.cpp
  pe.cpp
  pe_headers.cpp
  pe_relocations.cpp
)
