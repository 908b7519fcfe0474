/* For authors of language runtimes: let stack traces show your methods and interpreted frames.
 *
 *     spoor_register_methods      what lies at which address: compiled code, or bytecode
 *     spoor_register_source       the same by a function of yours, when a table will not do
 *     spoor_register_interpreter  which frames your interpreter has on a thread's stack
 *
 * The conventions are those of spoor.h. The child of a fork inherits all registrations, and may
 * change them once fork has returned.
 */
#ifndef SPOOR_RUNTIME_H
#define SPOOR_RUNTIME_H

#include <spoor/spoor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whoever passes NULL in place of a pointer to one of these has registered for good. */
typedef struct spoor_registration spoor_registration;

/* Undoes a registration and frees it, unless it fails for lack of memory. Afterwards nothing that
 * was registered is called or believed, so it can be freed. It waits for calls to your functions
 * that are under way, so those must not call it. NULL is allowed. */
SPOOR_API spoor_status spoor_unregister(spoor_registration* registration);

/* Tables of methods. These three structs never grow, and may lie at any alignment. */

/* The line of the code from `offset` in a method up to the next entry. */
typedef struct spoor_line {
  uint32_t offset;
  uint32_t line;
} spoor_line;

enum { SPOOR_FROM_STACK_POINTER = 1, SPOOR_FROM_FRAME_POINTER = 2 };

/* How a method's frame lies once its prologue has run. The frame's top is what the stack pointer
 * was before the call. All sizes are in bytes. */
typedef struct spoor_unwind_rule {
  uint32_t base;                 /* One of the two above. */
  uint32_t frame_size;           /* From that register up to the top. */
  uint32_t return_address_depth; /* Below the top. Zero if it stays in the link register. */
  uint32_t frame_pointer_depth;  /* Likewise the caller's frame pointer. Zero if it is untouched. */
  uint32_t prologue_size; /* Of the code at the start for which all this does not hold yet. */
} spoor_unwind_rule;

/* The method is the runtime's own way into or out of its language. Text reports fold it away. */
enum { SPOOR_METHOD_RUNTIME_ENTRY = 1 };

/* All but `address` may be zero. */
typedef struct spoor_method {
  uintptr_t address;
  /* Without a size, it ends at the next method or where the unwind tables end its function. If they
   * do not cover it, it is taken to be at most 64 KiB. */
  size_t size;
  const char* class_name; /* Frames are named CLASS.NAME. */
  const char* name;
  const char* file;
  const spoor_line* lines; /* By rising offset. */
  size_t line_count;
  const spoor_unwind_rule* unwind; /* For code that has no unwind tables. */
  size_t flags;                    /* SPOOR_METHOD_RUNTIME_ENTRY. All other bits must be zero. */
} spoor_method;

typedef struct spoor_method_table {
  size_t size;
  const char* language; /* In lower case, as "java". */
  const void* methods;  /* The first spoor_method. They may be in any order. */
  size_t count;
  size_t stride; /* From one to the next, if each is part of a larger record of yours. */
} spoor_method_table;

/* Adds all the methods or none. They, the language and all that they point to are read when a frame
 * is named, so they must last until they are unregistered. An address belongs to the method that
 * starts nearest below it, and among equals to the latest. */
SPOOR_API spoor_status spoor_register_methods(const spoor_method_table* table,
                                              spoor_registration** registration);

/* The registered spoor_method that covers the address, or NULL. Signal-safe and lock-free. */
SPOOR_API const void* spoor_find_method(uintptr_t address);

/* Sources and interpreters. There is room for 16 in all, and a further one gets
 * SPOOR_OUT_OF_MEMORY. Their functions may be called on any thread, and in the crash handler while
 * all other threads are stopped, where they must take no lock. They must return, rather than jump
 * or throw, and must not resolve a trace or register a source or an interpreter. The structs and
 * a source's name are copied, and `context` must last until it is unregistered. */

/* Later versions may add members at the end, so set only those within `size`. */
typedef struct spoor_call {
  size_t size; /* Set by the library. The rest are zero to begin with. */
  const char* function;
  const char* file;
  uint32_t line;
  uint32_t column;
  const char* language;
  size_t flags; /* As for a method. */
} spoor_call;

typedef struct spoor_source {
  size_t size;
  const char* name; /* Up to 31 bytes, and not a built-in source's. Frames are `named_by` it. */
  /* Fills in `call` and returns nonzero, or returns zero if it knows of none. At depth 0 is the
   * innermost call at the address, at 1 the one that it was inlined into, and so on. A return
   * address comes less one. The strings are copied before this thread asks again. */
  int (*describe)(void* context, uintptr_t address, size_t depth, spoor_call* call);
  void* context;
} spoor_source;

/* From now on it is asked about the frames of traces and crash reports. */
SPOOR_API spoor_status spoor_register_source(const spoor_source* source,
                                             spoor_registration** registration);

/* A frame takes its name from the first source that has one, and its line likewise. Those listed
 * here come first, and the rest follow in the default order: "dwarf", "method table", your own,
 * "symbol table", "perf map". Go's table goes with "dwarf". The list replaces any earlier one, may
 * name sources that are yet to come, and may take 255 bytes, counting the zero after each name. */
SPOOR_API spoor_status spoor_set_source_order(const char* const* names, size_t count);

/* Records one interpreted frame, and returns zero if no more are wanted.
 *
 * `resume_address` is named later by a table or a source. Like a return address it is looked up
 * less one, so it may point to the next bytecode. It may be any number that no code has for its
 * address: on a 64-bit machine, one with the top bit set. `on_stack` is __builtin_frame_address(0)
 * in the native function that runs the frame, which comes next in the trace. The address of a local
 * variable does as well, unless a sanitizer has moved that off the stack. Signal-safe, and only for
 * use within the call of `walk` that was given it. */
typedef int spoor_recorder(void* trace, uintptr_t resume_address, const void* on_stack);

typedef struct spoor_interpreter {
  size_t size;
  /* Calls `record` for each frame of a thread, innermost first. It runs wherever spoor_capture
   * does, so it must be as signal-safe as that is needed to be. `thread` is zero for the calling
   * thread. Otherwise it is the system's id of one that a crash has stopped, and recording is
   * optional. */
  void (*walk)(void* context, uint64_t thread, spoor_recorder* record, void* trace);
  void* context;
} spoor_interpreter;

/* From now on spoor_capture and crash reports include its frames. */
SPOOR_API spoor_status spoor_register_interpreter(const spoor_interpreter* interpreter,
                                                  spoor_registration** registration);

#ifdef __cplusplus
}
#endif

#endif
