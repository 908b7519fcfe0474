#include "../include/probe.h"

static INLINE int c_leaf(int x) {
  sink = x;
  PROBE(21);  // @21.0 c_leaf
  return sink + 1;
}

static INLINE int c_mid(int x) {
  int r = c_leaf(x);  // @21.1 c_mid
  return r * 3 + sink;
}

int c_entry(int x);
int c_cold_entry(int x);
