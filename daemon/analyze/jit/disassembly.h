/* Lists the x86-64 instructions of one compiled version. Only this file knows Zydis. */
#pragma once

#include "trace/read/jit.h"

struct rt_instruction {
	uint32_t offset, size;
	/* In Intel's syntax. An address within the code is "L" and its offset in hexadecimal. */
	char text[160];
	/* The method that it calls or jumps to, or NULL. */
	const char *target;
	/* Empty, with line 0, where there is no source. */
	const char *file;
	uint32_t line;
	/* Some instruction jumps to it. */
	bool has_label;
};

typedef RT_VECTOR(struct rt_instruction) rt_instructions;

/* Replaces the items of *out. A byte that begins no known instruction is listed as "db". */
RT_MUST_CHECK struct rt_error *rt_disassemble(const struct rt_jit *jit,
					      const struct rt_jit_version *version,
					      rt_instructions *out);
