// The ways in which a Windows program dies, and a few in which it only seems to.
//
//   crashes.exe NAME          runs one
//   crashes.exe NAME status   runs it in a child, and prints all 32 bits of its exit status
#undef NDEBUG
#include <spoor/spoor.h>
#include <windows.h>

#include <cassert>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

// A function that keeps its own frame and its own name.
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

namespace {

int* volatile null_int = nullptr;
volatile int zero = 0;
HANDLE ready;
HANDLE go;

void install() {
  if (spoor_install_crash_handler(nullptr) != SPOOR_OK) ExitProcess(1);
}

HANDLE start(void (*body)()) {
  const auto run = [](void* function) -> DWORD {
    reinterpret_cast<void (*)()>(function)();
    return 0;
  };
  return CreateThread(nullptr, 0, run, reinterpret_cast<void*>(body), 0, nullptr);
}

void await(HANDLE object) { WaitForSingleObject(object, INFINITE); }

template <class Function>
Function* function_in(const wchar_t* library, const char* name) {
  return reinterpret_cast<Function*>(GetProcAddress(LoadLibraryW(library), name));
}

[[gnu::always_inline]] inline void store(int* place, int value) {
  *place = value;  // @store
}

FRAME void write_null(int value = 7) {
  store(null_int, value);  // @write_null
}

FRAME void call_null() { reinterpret_cast<void (*)()>(null_int)(); }
FRAME void write_constant() { *const_cast<volatile char*>("constant") = 0; }
FRAME void divide() { zero = 100 / zero; }
FRAME void trap() { __builtin_trap(); }
FRAME void raise_own() { RaiseException(0xe0001234, 0, 0, nullptr); }
FRAME void raise_heap_corruption() { RaiseException(0xc0000374, 0, 0, nullptr); }
FRAME void give_up() { std::abort(); }
FRAME void check_balance() { assert(zero > 0); }

struct Tagged {
  virtual ~Tagged() = default;
};
struct Overdrawn : Tagged, std::runtime_error {
  using runtime_error::runtime_error;
};
FRAME void throw_error() { throw Overdrawn("no funds"); }

FRAME void recurse() {
  recurse();
  zero = 0;
}

// A frame of more than a page is probed first, by a function that has no unwind entry.
FRAME void recurse_widely() {
  volatile char frame[100'000];
  recurse_widely();
  frame[0] = 0;
}

FRAME void overflow_when_told() {
  await(go);
  recurse();
}

FRAME void idle() {
  function_in<HRESULT(HANDLE, const wchar_t*)>(L"kernelbase.dll", "SetThreadDescription")(
      GetCurrentThread(), L"träge");
  SetEvent(ready);
  Sleep(INFINITE);
}

FRAME void hold_heaps() {
  HANDLE heaps[16];
  for (DWORD index = GetProcessHeaps(16, heaps); index-- > 0;) HeapLock(heaps[index]);
  SetEvent(ready);
  Sleep(INFINITE);
}

// The system's own heap stays free, so that threads can still start.
FRAME void hold_malloc() {
  HeapLock(function_in<HANDLE()>(L"msvcrt.dll", "_get_heap_handle")());
  SetEvent(ready);
  Sleep(INFINITE);
}

FRAME void hold_loader() {
  ready = CreateEventW(nullptr, FALSE, FALSE, L"spoor-test-loader");
  SetEnvironmentVariableW(L"PLUGIN_BLOCKS", L"spoor-test-loader");
  start([] { LoadLibraryW(L"plugin.dll"); });
}

FRAME void race() {
  await(go);
  write_null();
}

// Windows writes the real base into the header of an image that it relocates. Wine does not.
FRAME void in_plugin() {
  auto* image = reinterpret_cast<char*>(LoadLibraryW(L"plugin.dll"));
  const LONG offset = reinterpret_cast<IMAGE_DOS_HEADER*>(image)->e_lfanew;
  ULONGLONG& base = reinterpret_cast<IMAGE_NT_HEADERS*>(image + offset)->OptionalHeader.ImageBase;
  DWORD before = 0;
  VirtualProtect(&base, sizeof base, PAGE_READWRITE, &before);
  base = reinterpret_cast<ULONGLONG>(image);
  function_in<void()>(L"plugin.dll", "plugin_entry")();
}

FRAME void in_replaced_plugin() {
  CopyFileW(L"plugin.dll", L"updated.dll", FALSE);
  auto* entry = function_in<void()>(L".\\updated.dll", "plugin_entry");
  if (!MoveFileW(L"updated.dll", L"updated.old") || !CopyFileW(L"other.dll", L"updated.dll", TRUE))
    ExitProcess(1);
  entry();
}

// sub rsp, 40; call rcx; add rsp, 40; ret. Its unwind information and its entry follow.
FRAME void through_generated_code() {
  struct Block {
    unsigned char code[12];
    unsigned char info[8];
    RUNTIME_FUNCTION entry;
  };
  void* page = VirtualAlloc(nullptr, sizeof(Block), MEM_COMMIT, PAGE_EXECUTE_READWRITE);
  auto* block = new (page) Block{{0x48, 0x83, 0xec, 40, 0xff, 0xd1, 0x48, 0x83, 0xc4, 40, 0xc3},
                                 {1, 4, 1, 0, 4, 0x42},
                                 {0, 11, offsetof(Block, info)}};
  RtlAddFunctionTable(&block->entry, 1, reinterpret_cast<DWORD64>(page));
  reinterpret_cast<void (*)(void (*)(int))>(page)(write_null);
}

FRAME void WINAPI fiber_entry(void* /*unused*/) { write_null(); }

// The handler calls what(), so this is a way into the middle of a report.
template <void (*kMischief)()>
FRAME void throw_mischief() {
  struct Mischief : std::exception {
    const char* what() const noexcept override {
      kMischief();
      return "";
    }
  };
  std::set_terminate(std::abort);
  throw Mischief();
}

void fault() { write_null(); }
void hang() { Sleep(INFINITE); }

void* guarded_page() {
  static void* const page = VirtualAlloc(nullptr, 1, MEM_COMMIT, PAGE_NOACCESS);
  DWORD before = 0;
  VirtualProtect(page, 1, PAGE_NOACCESS, &before);
  return page;
}

LONG WINAPI unprotect(EXCEPTION_POINTERS* exception) {
  DWORD before = 0;
  void* place = reinterpret_cast<void*>(exception->ExceptionRecord->ExceptionInformation[1]);
  return VirtualProtect(place, 1, PAGE_READWRITE, &before) ? EXCEPTION_CONTINUE_EXECUTION
                                                           : EXCEPTION_CONTINUE_SEARCH;
}

FRAME void touch_guarded_page() { *static_cast<volatile int*>(guarded_page()) = 1; }

void handle_everything() {
  try {
    throw_error();
  } catch (const std::exception&) {
  }
  IsBadReadPtr(guarded_page(), 1);
  OutputDebugStringA("a notice");
  AddVectoredExceptionHandler(0, unprotect);
  touch_guarded_page();
}

LONG WINAPI say_and_abort(EXCEPTION_POINTERS* /*exception*/) {
  std::puts("the earlier filter ran");
  std::fflush(stdout);
  std::abort();
}

std::jmp_buf recovery;

LONG WINAPI jump_once(EXCEPTION_POINTERS* /*exception*/) {
  static bool has_jumped = false;
  if (!std::exchange(has_jumped, true)) std::longjmp(recovery, 1);
  return EXCEPTION_CONTINUE_SEARCH;
}

FRAME void crash_twice() {
  if (_setjmp(recovery, nullptr) == 0) divide();
  write_null();
}

// The system's own way to end needs the heap.
LONG WINAPI end_at_once(EXCEPTION_POINTERS* /*exception*/) { return EXCEPTION_EXECUTE_HANDLER; }

struct Scenario {
  const char* name;
  void (*run)();
  void (*before_install)() = [] {};
};

const Scenario scenarios[] = {
    {"null_write", [] { write_null(); }},
    {"null_call", call_null},
    {"read_only", write_constant},
    {"divide", divide},
    {"trap", trap},
    {"own_code", raise_own},
    {"heap_corruption", raise_heap_corruption},
    {"abort", give_up},
    {"raise", [] { std::raise(SIGABRT); }},
    {"assert", check_balance},
    {"uncaught", throw_error},
    {"uncaught_on_thread", [] { await(start(throw_error)); }},
    {"overflow", recurse},
    {"overflow_in_probe", recurse_widely},
    {"overflow_on_new_thread", [] { await(start(recurse)); }},
    {"overflow_on_old_thread", [] { SetEvent(go), hang(); }, [] { start(overflow_when_told); }},
    {"other_threads", [] { start(idle), await(ready), write_null(); }},
    {"heap_lock_held", [] { start(hold_heaps), await(ready), write_null(); },
     [] { SetUnhandledExceptionFilter(end_at_once); }},
    {"abort_with_malloc_held", [] { start(hold_malloc), await(ready), give_up(); }},
    {"loader_lock_held", [] { hold_loader(), await(ready), write_null(); }},
    {"eight_at_once",
     [] {
       for (int count = 0; count < 8; ++count) start(race);
       SetEvent(go), hang();
     }},
    {"plugin", in_plugin},
    {"replaced_plugin", in_replaced_plugin},
    {"generated_code", through_generated_code},
    {"fiber",
     [] {
       ConvertThreadToFiber(nullptr);
       SwitchToFiber(CreateFiber(0, fiber_entry, nullptr));
     }},
    {"at_exit", [] { std::atexit(fault); }},
    {"what_faults", throw_mischief<fault>},
    {"what_overflows", throw_mischief<recurse>},
    {"what_aborts", throw_mischief<give_up>},
    {"what_hangs", throw_mischief<hang>},
    {"handled", handle_everything},
    {"filter_aborts", fault, [] { SetUnhandledExceptionFilter(say_and_abort); }},
    {"filter_recovers", [] { touch_guarded_page(), touch_guarded_page(), write_null(); },
     [] { SetUnhandledExceptionFilter(unprotect); }},
    {"filter_jumps", crash_twice, [] { SetUnhandledExceptionFilter(jump_once); }},
    {"abort_handler", give_up, [] { std::signal(SIGABRT, [](int) { _exit(42); }); }},
};

int print_status_of(const std::string& scenario) {
  wchar_t program[MAX_PATH];
  GetModuleFileNameW(nullptr, program, MAX_PATH);
  std::wstring line = L"crashes " + std::wstring(scenario.begin(), scenario.end());
  STARTUPINFOW startup{sizeof startup};
  PROCESS_INFORMATION child;
  if (!CreateProcessW(program, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                      &child)) {
    return 1;
  }
  await(child.hProcess);
  DWORD status = 0;
  GetExitCodeProcess(child.hProcess, &status);
  std::printf("%#lx", status);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) return print_status_of(argv[1]);
  ready = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  go = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  for (const Scenario& scenario : scenarios) {
    if (argc != 2 || std::strcmp(argv[1], scenario.name) != 0) continue;
    scenario.before_install();
    install();
    scenario.run();  // @main
    return 0;
  }
  return 2;
}
