target_sources(spoor_engine PRIVATE
  elf.cpp
  elf_dynamic.cpp
  elf_linkage.cpp
  elf_relocations.cpp
  elf_symbols.cpp
  go_module.cpp
  go_table.cpp
  object_file.cpp
  pe.cpp
  pe_headers.cpp
  pe_identity.cpp
  pe_relocations.cpp
)
