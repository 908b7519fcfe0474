// The DLL that the other programs load. FRAME_SIZE makes builds that differ in nothing else.
#include <windows.h>

#ifndef FRAME_SIZE
#define FRAME_SIZE 160
#endif

static int* volatile null_int = nullptr;

// Not exported, so only COFF symbols or DWARF can name it.
[[gnu::noinline]] static void plugin_fault() {
  *null_int = 1;  // @plugin_fault
}

extern "C" __declspec(dllexport) void plugin_entry() {
  plugin_fault();  // @plugin_entry
  asm volatile("");
}

extern "C" __declspec(dllexport) void plugin_call(void (*callback)()) {
  volatile char frame[FRAME_SIZE];
  callback();
  frame[0] = 0;
}

// If the program has made this event, it is told that the loader's lock is held, which it stays.
extern "C" BOOL WINAPI DllMain(HINSTANCE /*module*/, DWORD /*reason*/, void* /*reserved*/) {
  wchar_t name[32];
  if (GetEnvironmentVariableW(L"PLUGIN_BLOCKS", name, 32) == 0) return TRUE;
  SetEvent(OpenEventW(EVENT_MODIFY_STATE, FALSE, name));
  Sleep(INFINITE);
  return TRUE;
}
