// A library whose one frame has a size that SLOTS sets.
#ifndef SLOTS
#define SLOTS 20
#endif

int through(int (*callback)(void)) {
  volatile long slots[SLOTS];
  for (int i = 0; i < SLOTS; ++i) slots[i] = 0;
  const int result = callback();
  return result + (int)slots[0];
}
