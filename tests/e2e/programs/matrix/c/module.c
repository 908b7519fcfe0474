// As in a kernel module, code lies in several sections, each of which begins at address 0.
#include "chain.h"

static INLINE void c_announce(int x) {
  PROBE(24);  // @24.0 c_announce
  sink = x;
}

OPAQUE __attribute__((section(".init.text"))) int init_module(void) {
  c_announce(1);  // @24.1 init_module
  return sink;
}

OPAQUE __attribute__((section(".exit.text"))) void cleanup_module(void) {
  PROBE(25);  // @25.0 cleanup_module
  sink = 0;
}
