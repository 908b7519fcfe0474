// The three steps of a trace: capture, resolve, read.
//
//     cc -g trace.c $(pkg-config --cflags --libs spoor)
#include <spoor/spoor.h>
#include <stdio.h>

static spoor_status show_callers(spoor_resolver* resolver) {
  uintptr_t addresses[64];
  const size_t count = spoor_capture(addresses, 64, 0);

  spoor_frames* frames = NULL;
  const spoor_status status = spoor_resolve(resolver, addresses, count, NULL, &frames);

  for (size_t i = 0; i < spoor_frames_count(frames); ++i) {
    const spoor_frame* frame = spoor_frames_at(frames, i);
    printf("%s at %s:%u\n", frame->function, frame->file, frame->line);
  }
  spoor_frames_free(frames);
  return status;
}

int main(void) {
  spoor_resolver* resolver = NULL;
  spoor_status status = spoor_resolver_create(NULL, &resolver);
  if (status == SPOOR_OK) status = show_callers(resolver);
  spoor_resolver_free(resolver);
  return status == SPOOR_OK ? 0 : 1;
}
