#include "os/file.h"

namespace spoor::os {

Result<MappedFile> MappedFile::open(std::string_view path) {
  const File file = SPOOR_TRY(File::open(path));
  MappedFile mapped;
  mapped.info_ = SPOOR_TRY(file.info());
  const FileInfo& info = mapped.info_;
  if (info.type == FileType::kDirectory) return Error::of("is a directory");
  if (info.type != FileType::kRegular) return Error::of("is not a regular file");
  if (info.size > PTRDIFF_MAX) return Error::of("is too large for this host");
  if (info.size > 0) mapped.bytes_ = SPOOR_TRY(map(file, static_cast<size_t>(info.size)));
  return mapped;
}

}  // namespace spoor::os
