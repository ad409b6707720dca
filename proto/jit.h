/*
 * What the CLR agent puts in a ring's journal under --jit: one entry for each compilation. The
 * runtime names a method by three UTF-16 strings, each with a NUL: type, name and signature.
 */
#pragma once

#include <stdint.h>

/* They follow the entry's head in this order, with no padding. */
enum rt_jit_part {
	/* The runtime's names of the method. */
	RT_JIT_NAMES,
	/* UTF-8, as "<int, string>". The runtime's names leave out a method's own arguments. */
	RT_JIT_TYPE_ARGUMENTS,
	RT_JIT_CODE,
	/* An rt_jit_mapping for each stretch of the code. */
	RT_JIT_MAP,
	/* For each address that the code may call, or call through: 8 bytes, a UTF-8 name, a NUL.
	 */
	RT_JIT_TARGETS,
	/*
	 * For each: an rt_jit_decision_head, and the runtime's event. That names the method being
	 * compiled, the inliner and the inlinee. A refusal then has 4 bytes that say if
	 * it holds for every caller, and its reason.
	 */
	RT_JIT_DECISIONS,
	RT_JIT_PART_COUNT,
};

struct rt_jit_entry {
	/* On CLOCK_MONOTONIC. */
	uint64_t start_ns, duration_ns;
	uint64_t address;
	/* A module of the ring if there is a map, and the method's token in it. */
	uint32_t module, token;
	uint32_t il_size;
	/* A Tier and an Origin of trace.proto. */
	uint8_t tier, origin;
	uint8_t has_probes, reserved;
	uint32_t part_sizes[RT_JIT_PART_COUNT];
};

/* COR_DEBUG_IL_TO_NATIVE_MAP. The IL offset is negative for code that has none. */
struct rt_jit_mapping {
	int32_t il_offset;
	uint32_t start, end;
};

struct rt_jit_decision_head {
	uint32_t size, is_inlined;
};
