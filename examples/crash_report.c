// One call makes a program report its own crashes.
//
//     cc -g crash_report.c $(pkg-config --cflags --libs spoor)
#include <spoor/spoor.h>
#include <stdio.h>
#include <string.h>

static const char* extension_of(const char* path) { return strrchr(path, '.'); }

static void describe(const char* path) {
  printf("%s is of type %c\n", path, extension_of(path)[1]);
}

int main(void) {
  const spoor_status status = spoor_install_crash_handler(NULL);
  if (status != SPOOR_OK) fprintf(stderr, "no crash reports: %s\n", spoor_status_text(status));

  const char* volatile path = "Makefile";
  describe(path);
  return 0;
}
