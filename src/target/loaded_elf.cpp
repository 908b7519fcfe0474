#include "object/elf.h"
#include "support/hash.h"
#include "support/vector.h"
#include "target/loaded_image.h"
#include "target/local_memory.h"

namespace spoor {
namespace {

using Kind = os::LoadedImage::Kind;

// The pages from `address` on that can be read, up to `most` bytes.
Bytes readable_from(uintptr_t address, size_t most) {
  size_t size = 0;
  while (size < most && os::is_readable(address + size)) size += os::kLeastPageSize;
  return {os::pointer_to(address), size};
}

// Tools such as patchelf move the notes, so they are read where they are loaded.
Bytes loaded_build_id(const Module& module) {
  for (const Segment& segment : module.segments) {
    if (segment.type != elf::kSegmentNote) continue;
    const Bytes notes = LocalMemory().view(segment.address + module.bias.value, segment.file_size);
    const Bytes id = elf::build_id_in(Cursor(notes, Endian::native), segment.alignment);
    if (!id.empty()) return id;
  }
  return {};
}

// The kernel maps the whole of its file, with the section headers past the last segment.
Bytes image_from_kernel(const Module& module) {
  const auto size = static_cast<size_t>(module.range.size());
  return readable_from(static_cast<uintptr_t>(module.range.begin), size + os::kLeastPageSize);
}

Result<Module> describe(Arena& arena, const os::LoadedImage& image) {
  Result<ObjectFile> file = elf::parse_segments(arena, readable_from(image.header, 1));
  if (!file) file = elf::parse_segments(arena, readable_from(image.header, 16 * kMiB));
  Module module{.bias = {image.bias}, .segments = SPOOR_TRY(file).segments};
  module.range = range_of(module.segments, module.bias);
  module.build_id = SPOOR_TRY(arena.copy(loaded_build_id(module)));
  if (image.kind == Kind::kFromKernel) module.image = image_from_kernel(module);
  return module;
}

// The loader knows only the name that it was given. The kernel knows which file that was.
Status take_path_from(Arena& arena, const os::Mapping& mapping, const os::LoadedImage& image,
                      Module& module) {
  if (mapping.is_deleted) {
    char buffer[os::kMaxPath];
    module.other_path = SPOOR_TRY(
        arena.copy(os::path_of_mapping(image, mapping.range.begin, mapping.range.end, buffer)));
  }
  module.path = SPOOR_TRY(arena.copy(mapping.path));
  return {};
}

Status find_paths(Arena& arena, std::span<const os::LoadedImage> images,
                  std::span<Module> modules) {
  const Status listed = os::for_each_mapping([&](const os::Mapping& mapping) -> Status {
    if (!mapping.path.starts_with('/')) return {};
    for (size_t index = 0; index < images.size(); ++index) {
      if (!mapping.range.contains(images[index].header)) continue;
      SPOOR_TRY(take_path_from(arena, mapping, images[index], modules[index]));
    }
    return {};
  });
  if (!listed && listed.error().is_out_of_memory()) return listed;

  char buffer[os::kMaxPath];
  for (size_t index = 0; index < images.size(); ++index) {
    Module& module = modules[index];
    if (!module.path.empty()) continue;
    module.path = SPOOR_TRY(arena.copy(os::absolute_name(images[index], buffer)));
    if (images[index].kind == Kind::kProgram && !module.build_id.empty()) {
      module.other_path = os::path_of_mapping(images[index], 0, 0, buffer);
    }
  }
  return {};
}

}  // namespace

Result<std::span<Module>> modules_of(Arena& arena, std::span<const os::LoadedImage> images) {
  Vector<os::LoadedImage> intact(arena);
  Vector<Module> modules(arena);
  for (const os::LoadedImage& image : images) {
    const Result<Module> module = describe(arena, image);
    if (!module && module.error().is_out_of_memory()) return module.error();
    if (!module) continue;
    SPOOR_TRY(intact.push(image));
    SPOOR_TRY(modules.push(*module));
  }
  SPOOR_TRY(find_paths(arena, intact.span(), modules.span()));
  return modules.span();
}

Bytes build_id_of(const os::LoadedImage& image) {
  for (size_t index = 0, count = os::segment_count(image); index < count; ++index) {
    const os::LoadedSegment segment = os::segment_of(image, index);
    if (segment.type != elf::kSegmentNote) continue;
    const Bytes notes(os::pointer_to(segment.address + image.bias), segment.size);
    const Bytes id = elf::build_id_in(Cursor(notes, Endian::native), segment.alignment);
    if (!id.empty()) return id;
  }
  return {};
}

uint64_t image_identity(const os::LoadedImage& image) {
  const Bytes id = build_id_of(image);
  return id.empty() ? 0 : mix(hash_of(as_text(id)), image.bias) | 1;
}

}  // namespace spoor
