// Keeps COUNT blocks of SIZE bytes, and prints how much memory each made resident.
//
//     ./hold_blocks SIZE COUNT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* latest;

static long resident_bytes(void) {
  char text[128] = "";
  FILE* numbers = fopen("/proc/self/statm", "r");
  if (numbers == NULL || fgets(text, sizeof text, numbers) == NULL || fclose(numbers) != 0) abort();
  return strtol(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void hold(size_t size, long count) {
  while (count-- > 0) {
    void** block = memset(malloc(size), 1, size);
    *block = latest;
    latest = block;
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t size = strtoul(argv[1], NULL, 10);
  const long count = strtol(argv[2], NULL, 10);
  // What the first blocks cost is paid once.
  hold(size, 100);
  resident_bytes();
  const long before = resident_bytes();
  hold(size, count);
  printf("%f\n", (double)(resident_bytes() - before) / (double)count);
  return 0;
}
