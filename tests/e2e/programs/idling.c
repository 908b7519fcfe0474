// Forty threads wait in epoll, and one in a signal handler on another stack, until input ends.
// The status is 1 if a wait was disturbed.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#ifndef MAY_BE_DISTURBED
#define MAY_BE_DISTURBED 0
#endif

static pthread_barrier_t ready;

__attribute__((noinline)) static void idle(long number) {
  struct epoll_event event;
  const int nothing = epoll_create1(0);
  pthread_barrier_wait(&ready);
  while (epoll_wait(nothing, &event, 1, -1) < 0 && MAY_BE_DISTURBED) {  // @idle
  }
  _exit(number >= 0);
}

static void* start_idling(void* number) {
  idle((long)number);
  return NULL;
}

static void on_signal(int number) { idle(100 + number); }

static void* interrupted(void* stack) {
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = 1 << 16}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);  // @interrupted
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&ready, NULL, 42);
  for (long number = 0; number < 40; ++number)
    pthread_create(&thread, NULL, start_idling, (void*)number);
  pthread_create(&thread, NULL, interrupted, malloc(1 << 16));
  pthread_barrier_wait(&ready);
  usleep(200000);
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF) {
  }
  return 0;
}
