/* Walks the native frames of an x86-64 stack by all the rules of libdw, signal frames included. */
#pragma once

#include "base/stack_frame.h"

/* DWARF's numbers. */
enum {
	RT_FIRST_ARGUMENT = 5,
	RT_FRAME_POINTER = 6,
	RT_STACK_POINTER = 7,
	RT_INSTRUCTION_POINTER = 16,
	RT_REGISTER_COUNT = 17
};

struct rt_registers {
	uint64_t values[RT_REGISTER_COUNT];
};

struct rt_unwinder;

RT_MUST_CHECK struct rt_error *rt_unwinder_new(struct rt_unwinder **out);
/* Accepts NULL. The strings of all its frames go with it. */
void rt_unwinder_free(struct rt_unwinder *unwinder);

/* Before the first walk. It keeps duplicates of `fd`, and passes over a file that is not ELF. */
RT_MUST_CHECK struct rt_error *rt_unwinder_add(struct rt_unwinder *unwinder, int fd,
					       const char *path, uint64_t base);

enum rt_walk_end {
	RT_WALK_COMPLETE,
	/* At code that is in no ELF file, such as a JIT's, or at the limit. */
	RT_WALK_LEFT_NATIVE_CODE,
	/* The same, where a signal had interrupted that code. */
	RT_WALK_LEFT_SIGNAL_HANDLER,
	RT_WALK_BROKEN,
};

struct rt_walk {
	struct rt_registers registers;
	/* It ends before a frame whose stack pointer is this. 0 for no limit. */
	uint64_t limit;
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

/* Appends the frames that it finds. Fails only for memory. */
RT_MUST_CHECK struct rt_error *rt_unwinder_walk(struct rt_unwinder *unwinder,
						const struct rt_walk *walk, rt_stack_frames *out,
						enum rt_walk_end *end);
