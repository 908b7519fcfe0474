// Built with -O2, so that each `return f(...)` is a jump. The first argument picks the way to
// crash.
#if defined(__clang__)
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

int* volatile nowhere;
volatile int sink;

FRAME int fault(void) {
  *nowhere = 1;
  return sink;
}

// By the time of the fault, `amount` is in no register.
FRAME int last(int amount) {
  sink = amount;
  return fault() + 1;  // @last
}

FRAME int second(int amount) {
  return last(amount + 2);  // @second
}

FRAME int first(int amount) {
  return second(amount + 1);  // @first
}

FRAME int other(int amount) { return last(amount + 100); }

// Either way leads to last(), and nothing left on the stack says which was taken.
FRAME int either(int amount) { return sink ? second(amount) : other(amount); }

int (*volatile pointer)(int) = last;
FRAME int through_pointer(int amount) { return pointer(amount + 5); }

FRAME int pong(int depth);
FRAME int ping(int depth) {
  if (depth > 0) return pong(depth - 1);
  sink = depth;
  return fault() + 1;
}
FRAME int pong(int depth) { return ping(depth); }

int main(int argc, char** argv) {
  (void)argc;
  if (argv[1][0] == 'c') sink = first(70);  // @main
  if (argv[1][0] == 'e') sink = either(70);
  if (argv[1][0] == 'p') sink = through_pointer(70);
  if (argv[1][0] == 'r') sink = ping(3);
  return 0;
}
