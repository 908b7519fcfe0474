// Dies with three idle threads, in the way that its argument names. A second gives megabytes of
// memory to fill first.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static pthread_barrier_t started;
int* volatile nowhere;
char* volatile ballast;
volatile int sink;

FRAME void* idle(void* unused) {
  pthread_barrier_wait(&started);
  while (sink >= 0) sleep(100);
  return unused;
}

FRAME void strike(void) {
  *nowhere = 1;  // @strike
  ++sink;
}

FRAME int descend(int depth) {
  volatile char room[200] = {0};
  return sink < 0 ? 0 : descend(depth + 1) + room[depth % 200];
}

// The C library calls this, so its frames lie in the middle of the stack.
FRAME int compare(const void* how, const void* other) {
  if (strcmp(*(char**)how, "recurse") == 0) descend(0);
  assert(strcmp(*(char**)how, "assert") != 0);
  strike();  // @compare
  return sink + (how == other);
}

int main(int argc, char** argv) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  pthread_barrier_init(&started, NULL, 4);
  for (int i = 0; i < 3; ++i) pthread_create(&(pthread_t){0}, &small, idle, NULL);
  pthread_barrier_wait(&started);
  usleep(50000);
  if (argc > 2)
    ballast = memset(malloc((size_t)atoi(argv[2]) << 20), 1, (size_t)atoi(argv[2]) << 20);
  qsort((char*[]){argv[1], argv[1]}, 2, sizeof(char*), compare);  // @main
  return sink;
}
