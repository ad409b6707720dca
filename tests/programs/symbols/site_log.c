/*
 * Hooks that print each distinct sight of an enter-hook site, with the true size of its frame as
 * the unwinder finds it. Build with -O0, so that the hook saves its caller's frame pointer.
 */
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

extern char __executable_start[], etext[];

struct sight {
	uintptr_t return_address, function, frame_pointer_distance, frame_size;
};

/* The stack pointers of the hook, of its caller, and of that one's caller. */
struct walk {
	uintptr_t stack_pointers[3];
	int count;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
	struct walk *walk = argument;
	walk->stack_pointers[walk->count++] = _Unwind_GetCFA(context);
	return walk->count == 3 ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void __cyg_profile_func_enter(void *function, void *caller)
{
	static struct sight last[1 << 16];
	struct walk walk = {0};
	_Unwind_Backtrace(visit, &walk);
	uintptr_t bias = _r_debug.r_map->l_addr;
	int is_here = (char *)function >= __executable_start && (char *)function < etext;
	struct sight sight = {
		(uintptr_t)__builtin_return_address(0) - bias,
		is_here ? (uintptr_t)function - bias : 0,
		*(uintptr_t *)__builtin_frame_address(0) - walk.stack_pointers[1],
		walk.stack_pointers[2] - walk.stack_pointers[1],
	};
	struct sight *slot = &last[sight.return_address & 0xffff];
	if (memcmp(slot, &sight, sizeof(sight)) != 0)
		printf("%lx %lx %lx %lx\n", sight.return_address, sight.function,
		       sight.frame_pointer_distance, sight.frame_size);
	*slot = sight;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
}
