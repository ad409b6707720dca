/* -lringtrace in a dynamic link. The agent is preloaded, so empty hooks are all that it takes. */
INPUT(-l:libringtrace-hooks.a)
