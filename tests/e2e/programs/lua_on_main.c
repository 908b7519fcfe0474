// Linked with --wrap=luaL_openlibs, this gives Lua on_main(f), which calls f in the main state.
#include <lua5.4/lua.h>

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming)
void __real_luaL_openlibs(lua_State* state);

static lua_State* main_state;

static int on_main(lua_State* state) {
  lua_xmove(state, main_state, 1);
  lua_call(main_state, 0, 0);
  return 0;
}

void __wrap_luaL_openlibs(lua_State* state) {
  __real_luaL_openlibs(state);
  main_state = state;
  lua_register(state, "on_main", on_main);
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)
