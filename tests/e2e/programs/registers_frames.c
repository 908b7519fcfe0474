// Generates code for x86-64 that only __register_frame knows how to unwind, and runs it.
//
// usage: registers_frames END [sorted | bad-table | bad-link]
//
// END is `compare`, which checks spoor_capture against libgcc's unwinder, `fault` or `wait`.
// `sorted` lets libgcc look through its tables first, which changes how it keeps them. The
// other two damage the table of the code that runs, or the list that leads to it.
#include <spoor/spoor.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

void __register_frame(void* table);  // NOLINT(*-reserved-identifier, *-identifier-naming)
// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming)
void __register_frame_info(void* table, void* record);
void __deregister_frame(void* table);  // NOLINT(*-reserved-identifier, *-identifier-naming)

// push %rbp; sub $32,%rsp; mov $1,%ebp; call *%rdi; add $32,%rsp; pop %rbp; ret
static const char kCode[] =
    "\x55\x48\x83\xec\x20\xbd\x01\x00\x00\x00\xff\xd7\x48\x83\xc4\x20\x5d\xc3";

// A common entry, and one for the code, which lies at the start of the same slot.
static const char kTable[] =
    "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
    "\x18\0\0\0\x1c\0\0\0\xc0\xff\xff\xff\x12\0\0\0\0\x41\x0e\x10\x86\2\x44\x0e\x30\0\0\0"
    "\0\0\0";
enum { kTableOffset = 32, kSlot = 128, kSlots = 400 };
enum { kVersionOffset = 8, kLinkWord = 5 };

static const char* end;
static int is_sorted;
static int* volatile nowhere;
static uintptr_t expected[64];
static size_t expected_count;

static _Unwind_Reason_Code note(struct _Unwind_Context* context, void* unused) {
  (void)unused;
  if (_Unwind_GetIP(context) != 0) expected[expected_count++] = _Unwind_GetIP(context);
  return _URC_NO_REASON;
}

static void finish(void) {
  uintptr_t found[64];
  if (is_sorted) _Unwind_Backtrace(note, NULL);
  const size_t count = spoor_capture(found, 64, 0);
  if (strcmp(end, "fault") == 0) *nowhere = 1;
  if (!is_sorted && strcmp(end, "wait") != 0) _Unwind_Backtrace(note, NULL);
  const int is_same = count > 3 && count == expected_count &&
                      memcmp(found + 1, expected + 1, (count - 1) * sizeof *found) == 0;
  puts(is_same ? "same" : "different");
  fflush(stdout);
  if (strcmp(end, "wait") == 0) pause();
}

int main(int argc, char** argv) {
  end = argv[1];
  const char* const state = argc > 2 ? argv[2] : "";
  is_sorted = strcmp(state, "sorted") == 0;
  char* slots = mmap(NULL, (size_t)kSlots * kSlot, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t index = 0; index < kSlots; ++index) {
    char* slot = slots + index * kSlot;
    memcpy(slot, kCode, sizeof kCode);
    memcpy(slot + kTableOffset, kTable, sizeof kTable);
    __register_frame(slot + kTableOffset);
    if (index % 3 == 0) __deregister_frame(slot + kTableOffset);
  }
  char* const code = slots + (size_t)200 * kSlot;
  if (strcmp(state, "bad-table") == 0) code[kTableOffset + kVersionOffset] = 99;
  if (strcmp(state, "bad-link") == 0) {
    static uintptr_t record[8];
    __register_frame_info(slots + kTableOffset, record);
    record[kLinkWord] = 8;
  }
  ((void (*)(void (*)(void)))code)(finish);
  return 0;
}
