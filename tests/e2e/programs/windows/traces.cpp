// Prints traces as JSON, one a line: through a DLL, through another that has taken its place, from
// a second thread, and of a throw.
#include <windows.h>

#include <iostream>
#include <spoor/spoor.hpp>
#include <stdexcept>

namespace {

spoor::Trace latest;

[[gnu::noipa]] void take() {
  latest = spoor::Trace::capture();  // @take
}

// The library is gone by the time that the trace is resolved.
[[gnu::noipa]] spoor::Trace through(const wchar_t* library) {
  HMODULE module = LoadLibraryW(library);
  auto* call = reinterpret_cast<void (*)(void (*)())>(GetProcAddress(module, "plugin_call"));
  for (int round = 0; round < 3; ++round) call(take);  // @through
  FreeLibrary(module);
  return latest;
}

DWORD WINAPI on_thread(void* /*unused*/) {
  take();  // @on_thread
  return 0;
}

[[gnu::noipa]] void fail() {
  throw std::runtime_error("failed");  // @fail
}

void print(const spoor::Trace& trace) { trace.resolve().print(std::cout, SPOOR_FORMAT_JSON); }

}  // namespace

int main() {
  const spoor::Trace traces[] = {through(L"plugin.dll"), through(L"other.dll")};
  for (const spoor::Trace& trace : traces) print(trace);
  WaitForSingleObject(CreateThread(nullptr, 0, on_thread, nullptr, 0, nullptr), INFINITE);
  print(latest);
  try {
    fail();
  } catch (const std::exception&) {
    print(spoor::Trace::of_current_exception());
  }
}
