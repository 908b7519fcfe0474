// The first thread waits in vfork, where it cannot be stopped, until input ends. The status is 1
// unless the second thread ran for some time while a tracer held the first.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static atomic_int sightings;

static void* watch(void* unused) {
  for (char status[4096];; usleep(1000)) {
    FILE* file = fopen("/proc/self/status", "r");
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    fclose(file);
    if (strstr(status, "TracerPid:\t0") == NULL) ++sightings;
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, watch, NULL);
  if (vfork() == 0) {
    char byte = 0;
    usleep(100000);
    _exit(write(1, "ready\n", 6) < read(0, &byte, 1));
  }
  return sightings < 10;
}
