// libspoor-crash.so: loading it installs the crash handler.
#include "crash/handler.h"
#include "support/text_writer.h"

namespace spoor {
namespace {

[[gnu::constructor]] void install() {
  const Status installed = install_crash_handler({});
  if (installed) return;
  char buffer[256];
  FileWriter(os::kStandardError, buffer)
      << "spoor: crashes will not be reported: " << installed.error() << '\n';
}

}  // namespace
}  // namespace spoor
