/* -lringtrace in a static link. Nothing can be preloaded, so the writer itself goes in. */
EXTERN(rt_note_fork __cyg_profile_func_enter rt_penter_anchor prctl syscall)
GROUP(-l:libringtrace-writer.a -l:libringtrace-hooks.a)
