// Inflates sections of a 64-bit ELF file on one thread, keeps none of it, and prints their size.
//
//     inflate isal|zlib FILE [OFFSET SIZE]...
#include <elf.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

uint8_t discarded[128 * 1024];

// Each of these returns how much came out, or zero on failure.
size_t with_isal(uint8_t* input, uint32_t size) {
  static inflate_state state;
  isal_inflate_init(&state);
  state.crc_flag = ISAL_ZLIB;
  state.next_in = input;
  state.avail_in = size;
  while (state.block_state != ISAL_BLOCK_FINISH) {
    state.next_out = discarded;
    state.avail_out = sizeof discarded;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) return 0;
    if (state.avail_out > 0 && state.block_state != ISAL_BLOCK_FINISH) return 0;
  }
  return state.total_out;
}

size_t with_zlib(uint8_t* input, uint32_t size) {
  z_stream stream{};
  stream.next_in = input;
  stream.avail_in = size;
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.next_out = discarded;
    stream.avail_out = sizeof discarded;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END ? stream.total_out : 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  const auto inflate_one = std::string_view(argv[1]) == "isal" ? with_isal : with_zlib;
  const int file = open(argv[2], O_RDONLY);
  void* image = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  if (image == MAP_FAILED) return 1;

  size_t total = 0;
  for (int i = 3; i + 1 < argc; i += 2) {
    const size_t offset = std::strtoul(argv[i], nullptr, 0) + sizeof(Elf64_Chdr);
    const size_t size = std::strtoul(argv[i + 1], nullptr, 0) - sizeof(Elf64_Chdr);
    const size_t inflated = inflate_one(static_cast<uint8_t*>(image) + offset, size);
    if (inflated == 0) return 1;
    total += inflated;
  }
  std::printf("%zu\n", total);
}
