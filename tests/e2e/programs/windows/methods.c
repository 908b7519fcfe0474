// A runtime that registers its methods. It prints a trace, or with an argument crashes.
//
// Its stack is main, Shop.open (compiled ahead), Glue.enter (generated), interpret with the frame
// `script`, and Till.ring (compiled ahead).
#include <spoor/runtime.h>
#include <stdio.h>
#include <windows.h>

// sub $40,%rsp; call *%rcx; add $40,%rsp; ret
static const char kCode[] = "\x48\x83\xec\x28\xff\xd1\x48\x83\xc4\x28\xc3";
static const spoor_unwind_rule kRule = {SPOOR_FROM_STACK_POINTER, 48, 8, 0};
static const spoor_line kLines[] = {{0, 10}};
static const spoor_line kBytecodeLines[] = {{0, 20}};
static const uintptr_t kBytecode = ~(UINTPTR_MAX >> 1);

static int is_to_crash;
static int* volatile nowhere;
static const char* volatile interpreter_frame;
static void* code;

static void print(void* file, const char* text, size_t size) { fwrite(text, 1, size, file); }

static void walk(void* context, uint64_t thread, spoor_recorder* record, void* trace) {
  (void)context;
  if (thread == 0) record(trace, kBytecode + 1, interpreter_frame);
}

__attribute__((noinline)) static void ring(void) {
  if (is_to_crash) *nowhere = 1;
  uintptr_t addresses[64];
  const size_t count = spoor_capture(addresses, 64, 0);
  spoor_resolver* resolver = NULL;
  spoor_frames* frames = NULL;
  spoor_resolver_create(NULL, &resolver);
  spoor_resolve(resolver, addresses, count, NULL, &frames);
  spoor_frames_print(frames, SPOOR_FORMAT_JSON, print, stdout);
}

// It follows a method that has no size, and must not be taken for a part of that.
__attribute__((noinline)) static void interpret(void) {
  const char frame = 0;
  interpreter_frame = &frame;
  ring();
  interpreter_frame = NULL;
}

__attribute__((noinline)) static void open_shop(void) {
  ((void (*)(void (*)(void)))code)(interpret);
  __asm__ volatile("");
}

int main(int argc, char** argv) {
  (void)argv;
  is_to_crash = argc > 1;
  code = VirtualAlloc(NULL, sizeof kCode, MEM_COMMIT, PAGE_EXECUTE_READWRITE);
  memcpy(code, kCode, sizeof kCode);
  const spoor_method methods[] = {
      {(uintptr_t)ring, 0, "Till", "ring", "till.toy", kLines, 1},
      {(uintptr_t)open_shop, 0, "Shop", "open"},
      {(uintptr_t)code, sizeof kCode, "Glue", "enter", .unwind = &kRule},
      {kBytecode, 8, NULL, "script", "script.toy", kBytecodeLines, 1}};
  const spoor_method_table table = {sizeof table, "toy", methods, 4};
  const spoor_interpreter interpreter = {sizeof interpreter, walk};
  if (spoor_register_methods(&table, NULL) != SPOOR_OK ||
      spoor_register_interpreter(&interpreter, NULL) != SPOOR_OK ||
      spoor_install_crash_handler(NULL) != SPOOR_OK) {
    return 1;
  }
  open_shop();
  return 0;
}
