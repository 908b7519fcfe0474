#include <unistd.h>

int callBack(int depth);  // NOLINT(readability-identifier-naming)

int descend(int depth, int crashes) {
  char letter = 0;
  if (depth > 0) return callBack(depth) + 1;  // @descend
  if (crashes) *(volatile int*)8 = 1;
  return (int)(write(1, "ready\n", 6) + read(0, &letter, 1));
}
