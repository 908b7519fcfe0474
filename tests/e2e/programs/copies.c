// The optimizer makes several copies of one line, which runs four times.
static volatile int total;

int main(void) {
  for (int round = 0; round < 4; ++round) {
    total += round;  // @unrolled
  }
  return 0;
}
