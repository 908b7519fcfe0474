#include "target/core_modules.h"

#include "object/elf.h"
#include "support/vector.h"

namespace spoor {
namespace {

enum : uint32_t { kNoteAuxiliaryVector = 6, kNoteFiles = 0x46494c45 };

Bytes find_note(const ObjectFile& core, uint32_t type) {
  for (const Segment& segment : core.segments) {
    if (segment.type != elf::kSegmentNote) continue;
    Cursor notes =
        core.cursor(slice(core.image, segment.offset, segment.file_size).value_or(Bytes()));
    while (const std::optional<elf::Note> note = elf::next_note(notes, segment.alignment)) {
      if (note->type == type && note->owner == "CORE") return note->data;
    }
  }
  return {};
}

uint64_t entry_point(const ObjectFile& core) {
  constexpr uint64_t kEntry = 9;
  for (Cursor in = core.cursor(find_note(core, kNoteAuxiliaryVector)); !in.at_end();) {
    const uint64_t key = in.unsigned_of(core.address_size);
    const uint64_t value = in.unsigned_of(core.address_size);
    if (key == kEntry) return value;
  }
  return 0;
}

bool has_code_in(const ObjectFile& core, AddressRange range) {
  return std::any_of(core.segments.begin(), core.segments.end(), [&](const Segment& segment) {
    return (segment.flags & elf::kSegmentExecutable) != 0 && range.contains(segment.address);
  });
}

// A file for each mapping of a first page, with the mappings of that file that follow it.
Result<std::span<Module>> mapped_files(Arena& arena, const ObjectFile& core) {
  constexpr std::string_view kDeleted = " (deleted)";
  const size_t word = core.address_size;
  Cursor in = core.cursor(find_note(core, kNoteFiles));
  if (in.at_end()) return Error::of("is a core file that does not list the files that were mapped");
  const uint64_t count = in.unsigned_of(word);
  in.skip(word);  // The size of a page.
  Cursor ranges = in.take(std::min<uint64_t>(count, in.remaining()) * 3 * word);

  Vector<Module> files(arena);
  while (!ranges.at_end()) {
    const AddressRange range{ranges.unsigned_of(word), ranges.unsigned_of(word)};
    const bool is_first_page = ranges.unsigned_of(word) == 0;
    std::string_view path = in.c_string();
    if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
    // Segments of a small file may all begin in its first page.
    if (!files.empty() && files.back().path == path) {
      files.back().range.end = range.end;
    } else if (is_first_page) {
      SPOOR_TRY(files.push({.path = path, .range = range}));
    }
  }
  if (!in.ok()) return Error::of("is a core file whose list of mapped files is damaged");
  return files.span();
}

}  // namespace

Result<ModuleMap> modules_of_core(Arena& arena, const ObjectFile& core) {
  Vector<Module> modules(arena);
  for (Module& module : SPOOR_TRY(mapped_files(arena, core))) {
    const Result<ObjectFile> header = elf::parse_segments(arena, core.bytes_at(module.range.begin));
    if (header) {
      module.build_id = header->build_id;
      module.segments = header->segments;
      module.bias = {module.range.begin - header->image_base};
      module.range = range_of(module.segments, module.bias);
    } else if (header.error().is_out_of_memory()) {
      return header.error();
    }
    if (header || has_code_in(core, module.range)) SPOOR_TRY(modules.push(module));
  }
  const uint64_t entry = entry_point(core);
  Module* program = std::find_if(modules.begin(), modules.end(), [&](const Module& module) {
    return module.range.contains(entry);
  });
  if (program != modules.end()) std::rotate(modules.begin(), program, program + 1);
  return ModuleMap::of(arena, modules.span());
}

}  // namespace spoor
