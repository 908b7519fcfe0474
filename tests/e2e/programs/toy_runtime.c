// A small runtime for x86-64, with compiled methods, generated code and an interpreter.
//
// usage: toy_runtime END [QUIRK]
//
// Its stack is main, Shop.open (compiled ahead), Glue.enter (generated), Till.ring (generated),
// interpret with the frames `outer` and `inner`, and finish, which ends as END says: `trace` prints
// a trace, `crash` faults under the handler, `fault` without it, and `wait` sleeps.
#include <spoor/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void step(void);
typedef void generated(step* next, void* after);

static const char* end;
static const char* quirk = "";
static int has_quirk(const char* name) { return strcmp(quirk, name) == 0; }

// It keeps no frame pointer and spoils its caller's, so only its rule leads through it:
//   push %rbp; sub $32,%rsp; mov $1,%ebp; xchg %rdi,%rsi; call *%rsi; add $32,%rsp; pop %rbp; ret
static const char kCode[] =
    "\x55\x48\x83\xec\x20\xbd\x01\x00\x00\x00\x48\x87\xfe\xff\xd6\x48\x83\xc4\x20\x5d\xc3";
static const spoor_unwind_rule kRule = {SPOOR_FROM_STACK_POINTER, 48, 8, 16, 5};
static const spoor_line kLines[] = {{0, 10}, {13, 11}, {15, 12}};
static const spoor_line kBytecodeLines[] = {{0, 20}, {4, 21}};
static const uintptr_t kBytecode = ~(UINTPTR_MAX >> 1);
enum { kSlot = 64 };

// The runtime's own records, in which no method is aligned.
static struct __attribute__((packed)) record {
  char tag;
  spoor_method method;
} records[5];
static char* code;
static spoor_registration* registration;

struct frame {
  uintptr_t resume_address;
  const struct frame* caller;
};
static _Thread_local const struct frame* innermost;
static int* volatile nowhere;

static void walk(void* context, uint64_t thread, spoor_recorder* record, void* trace) {
  (void)context;
  if (has_quirk("faulting-walk")) *nowhere = 1;
  while (has_quirk("hanging-walk")) pause();
  for (const struct frame* frame = thread == 0 ? innermost : NULL;
       frame != NULL && record(trace, frame->resume_address, frame);) {
    if (!has_quirk("endless")) frame = frame->caller;
  }
}

static void print(void* context, const char* text, size_t size) { fwrite(text, 1, size, context); }

__attribute__((noinline)) static void finish(void) {
  if (has_quirk("undone") && spoor_unregister(registration) != SPOOR_OK) abort();
  if (has_quirk("wild-name")) records[1].method.name = (const char*)8;
  if (has_quirk("overwritten")) memset(&records[3], 0x5a, sizeof records[3]);
  if (strcmp(end, "wait") == 0) {
    puts("ready");
    fflush(stdout);
    pause();
  }
  if (strcmp(end, "trace") != 0) *nowhere = 1;
  uintptr_t addresses[64];
  const size_t count =
      spoor_capture(addresses, has_quirk("short") ? 2 : 64, has_quirk("skipping") ? 2 : 0);
  spoor_resolver* resolver = NULL;
  spoor_frames* frames = NULL;
  spoor_resolver_create(NULL, &resolver);
  spoor_resolve(resolver, addresses, count, NULL, &frames);
  spoor_frames_print(frames, SPOOR_FORMAT_JSON, print, stdout);
  exit(0);
}

__attribute__((noinline)) static void interpret(void) {
  const struct frame outer = {kBytecode + 4, NULL};
  const struct frame inner = {kBytecode + kSlot + 6, &outer};
  innermost = &inner;
  finish();
  innermost = NULL;
}

__attribute__((noinline)) static void open_shop(void) {
  // The first calls the second, and passes it `interpret`.
  ((generated*)code)((step*)(code + kSlot), (void*)interpret);
  __asm__ volatile("");
}

static int describe(void* context, uintptr_t address, size_t depth, spoor_call* call) {
  if (address - (uintptr_t)context >= kSlot || depth > 1) return 0;
  call->function = depth == 0 ? "add_tax" : "ring_up";
  call->file = "own.toy";
  call->line = 30 + (uint32_t)depth;
  return 1;
}

static void register_all(void) {
  const uintptr_t start = (uintptr_t)code;
  const spoor_method methods[] = {
      {start, kSlot, "Glue", "enter", .unwind = &kRule, .flags = SPOOR_METHOD_RUNTIME_ENTRY},
      {start + kSlot, sizeof kCode, "Till", "ring", "till.toy", kLines, 3, &kRule},
      {(uintptr_t)open_shop, .class_name = "Shop", .name = "open"},
      {kBytecode + kSlot, kSlot, NULL, "inner", "script.toy", kBytecodeLines, 2},
      {kBytecode, 0, NULL, "outer", "script.toy", kBytecodeLines, 2}};
  for (size_t index = 0; index < 5; ++index) records[index].method = methods[index];
  const spoor_method_table table = {sizeof table, "toy", (const char*)records + 1, 5,
                                    sizeof *records};
  const spoor_interpreter interpreter = {sizeof interpreter, walk};
  const spoor_source source = {sizeof source, "own", describe, code + kSlot};
  const char* const own_first[] = {"own", "method table"};
  const char* const symbols_first[] = {"symbol table"};
  if (spoor_register_methods(&table, &registration) != SPOOR_OK ||
      spoor_find_method(start + kSlot + 1) != (const char*)&records[1] + 1 ||
      spoor_register_interpreter(&interpreter, NULL) != SPOOR_OK ||
      (has_quirk("own-first") && (spoor_register_source(&source, NULL) != SPOOR_OK ||
                                  spoor_set_source_order(own_first, 2) != SPOOR_OK)) ||
      (has_quirk("symbols-first") && spoor_set_source_order(symbols_first, 1) != SPOOR_OK)) {
    abort();
  }
}

int main(int argc, char** argv) {
  end = argv[1];
  if (argc > 2) quirk = argv[2];
  code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kCode, sizeof kCode);
  memcpy(code + kSlot, kCode, sizeof kCode);
  register_all();
  if (strcmp(end, "crash") == 0) spoor_install_crash_handler(NULL);
  open_shop();
  return 1;
}
