/* PROBE(nn) plants the bytes "PROBE:nn" in the code, jumps over them and runs
 * one nop. The tests find those bytes by scanning executable sections, so the
 * address comes from neither debug information nor a symbolizer.
 *
 * A trailing comment "@nn.d name" says: frame d (0 = innermost) of probe nn is
 * function `name`, at this line of this file. */
#ifndef PROBE_H
#define PROBE_H

#if defined(__x86_64__) || defined(__i386__)
#define PROBE_JUMP "jmp"
#elif defined(__s390x__) || defined(__riscv)
#define PROBE_JUMP "j"
#else
#define PROBE_JUMP "b"
#endif

#if defined(__s390x__)
#define PROBE_NOP "nopr %%r0"
#else
#define PROBE_NOP "nop"
#endif

#define PROBE(id) \
  __asm__ volatile(PROBE_JUMP " 7f\n.ascii \"PROBE:" #id "\"\n7: " PROBE_NOP ::: "memory")

#define INLINE inline __attribute__((always_inline))
#if defined(__clang__)
#define OPAQUE __attribute__((noinline, used))
#else
#define OPAQUE __attribute__((noipa, used))
#endif
#define NOINLINE __attribute__((noinline))

extern volatile int sink;

#endif
