/* One stack through C, Lua and C again.
 *
 * An interpreter tells Stackspoor two things: which frames it has, and which native frame runs each
 * of them. Its author would note the latter with a few lines in its loop. Here Lua is Debian's own,
 * so the linker's --wrap puts those lines around the loop instead: see CMakeLists.txt.
 */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <spoor/runtime.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* One call of the loop. It runs a Lua function, and all the Lua functions which that one calls. */
struct Run {
  lua_State* state;
  struct CallInfo* first_call;
  const struct Run* outer;
};

static _Thread_local const struct Run* innermost_run;

void __real_luaV_execute(lua_State* state, struct CallInfo* call);
_Noreturn void __real___longjmp_chk(void* target, int value);

void __wrap_luaV_execute(lua_State* state, struct CallInfo* call) {
  const struct Run run = {state, call, innermost_run};
  innermost_run = &run;
  __real_luaV_execute(state, call);
  innermost_run = run.outer;
}

/* An error or a yield jumps out of every run that lies below its target on the stack. */
_Noreturn void __wrap___longjmp_chk(void* target, int value) {
  while (innermost_run != NULL && (uintptr_t)innermost_run < (uintptr_t)target) {
    innermost_run = innermost_run->outer;
  }
  __real___longjmp_chk(target, value);
}

/* A trace holds one word for each frame. Lua does not show where its bytecode is, so that word
 * stands for an entry in this table instead. A program with threads would guard the table. */
struct Place {
  char function[64];
  char file[LUA_IDSIZE];
  int line;
};

enum { kMaxPlaces = 4096 };
static struct Place places[kMaxPlaces];
static size_t place_count;

static const struct Place* place_of(const lua_Debug* frame) {
  struct Place place = {.line = frame->currentline};
  const char* unnamed = strcmp(frame->what, "main") == 0 ? "main chunk" : "(anonymous)";
  strncat(place.function, frame->name != NULL ? frame->name : unnamed, sizeof place.function - 1);
  memcpy(place.file, frame->short_src, strlen(frame->short_src));
  for (size_t index = 0; index < place_count; ++index) {
    const struct Place* known = &places[index];
    if (known->line == place.line && strcmp(known->function, place.function) == 0 &&
        strcmp(known->file, place.file) == 0) {
      return known;
    }
  }
  if (place_count == kMaxPlaces) return NULL;
  places[place_count] = place;
  return &places[place_count++];
}

/* A coroutine may have several runs, with others between. They share its list of frames. */
static bool has_outer_run(const struct Run* run) {
  const struct Run* outer = run->outer;
  while (outer != NULL && outer->state != run->state) outer = outer->outer;
  return outer != NULL;
}

/* Where in that list the frames of the runs inside this one end. */
static int first_level_of(const struct Run* run) {
  const struct CallInfo* last = NULL;
  for (const struct Run* inner = innermost_run; inner != run; inner = inner->outer) {
    if (inner->state == run->state) last = inner->first_call;
  }
  int level = 0;
  lua_Debug frame;
  while (last != NULL && lua_getstack(run->state, level++, &frame) && frame.i_ci != last) continue;
  return level;
}

/* At a capture. Lua lists its C functions too, but those are on the native stack already. */
static void walk(void* context, uint64_t thread, spoor_recorder* record, void* trace) {
  (void)context;
  if (thread != 0) return;
  for (const struct Run* run = innermost_run; run != NULL; run = run->outer) {
    int level = first_level_of(run);
    lua_Debug frame;
    while (lua_getstack(run->state, level++, &frame) && lua_getinfo(run->state, "nSl", &frame)) {
      if (strcmp(frame.what, "C") == 0) continue;
      if (!record(trace, (uintptr_t)place_of(&frame) + 1, run)) return;
      if (frame.i_ci == run->first_call && has_outer_run(run)) break;
    }
  }
}

/* Later, when the trace is resolved. */
static int describe(void* context, uintptr_t address, size_t depth, spoor_call* call) {
  (void)context;
  const size_t index = (address - (uintptr_t)places) / sizeof *places;
  if (index >= place_count || depth > 0) return 0;
  call->function = places[index].function;
  call->file = places[index].file;
  call->line = (uint32_t)places[index].line;
  call->language = "lua";
  return 1;
}

static uintptr_t addresses[128];
static size_t address_count;

static int audit(lua_State* state) {
  (void)state;
  address_count = spoor_capture(addresses, sizeof addresses / sizeof *addresses, 0);
  return 0;
}

static const char* const script =
    "local function cheaper(a, b)\n"
    "  audit()\n"
    "  return a < b\n"
    "end\n"
    "local function arrange(prices)\n"
    "  table.sort(prices, function(a, b) return (cheaper(a, b)) end)\n"
    "end\n"
    "arrange({3, 1})\n";

/* It runs the Lua file that it is given, or else the script above. */
int main(int argc, char** argv) {
  const spoor_interpreter interpreter = {.size = sizeof interpreter, .walk = walk};
  const spoor_source source = {.size = sizeof source, .name = "lua", .describe = describe};
  if (spoor_register_interpreter(&interpreter, NULL) != SPOOR_OK ||
      spoor_register_source(&source, NULL) != SPOOR_OK) {
    return 1;
  }

  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  lua_register(state, "audit", audit);
  const int loaded = argc > 1 ? luaL_loadfile(state, argv[1])
                              : luaL_loadbuffer(state, script, strlen(script), "=shop.lua");
  const bool has_run = loaded == LUA_OK && lua_pcall(state, 0, 0, 0) == LUA_OK;
  if (!has_run) fprintf(stderr, "%s\n", lua_tostring(state, -1));
  lua_close(state);

  /* Lua is gone by now, and its frames still get their names. */
  spoor_resolver* resolver = NULL;
  spoor_frames* frames = NULL;
  spoor_status status = spoor_resolver_create(NULL, &resolver);
  if (status == SPOOR_OK) status = spoor_resolve(resolver, addresses, address_count, NULL, &frames);
  if (status == SPOOR_OK) status = spoor_frames_print(frames, SPOOR_FORMAT_TEXT, NULL, NULL);
  spoor_frames_free(frames);
  spoor_resolver_free(resolver);
  return has_run && status == SPOOR_OK ? 0 : 1;
}
