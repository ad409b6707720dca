/*
 * Plans how to trace the functions of an x86-64 ELF file that has no hooks. It touches no process.
 * Addresses are the file's own: a run-time address less the load bias.
 *
 * Each function gets one stub, which holds the instructions that its patches displace, with a call
 * to a hook at its entry and before each return and tail jump. No call is ever displaced. Functions
 * share no byte and no stub, so each can be patched and unpatched alone; the patches of one
 * function go in together and come out together, while no thread runs.
 *
 * A stub calls a hook as the compiler calls _penter and _pexit: by `call *slot(%rip)`, with no
 * arguments, and with the function's own return address just above the hook's. So the hook's return
 * address names the site, and the canonical frame address is the hook's stack pointer plus 16. A
 * hook must keep every register, but not the flags, and cannot count on the stack's alignment.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"
#include "symbols/debug_opener.h"

enum rt_skip_reason {
	RT_SKIP_NONE,
	RT_SKIP_NO_ROOM,
	RT_SKIP_HAS_HOOKS,
	RT_SKIP_NOT_CALLED,
	RT_SKIP_SEVERAL_ENTRIES,
	RT_SKIP_RUNS_ON,
	RT_SKIP_DATA,
	RT_SKIP_UNREACHED_CODE,
	RT_SKIP_UNKNOWN_JUMP,
	RT_SKIP_ADDRESS_TAKEN,
	RT_SKIP_ODD_STACK,
	RT_SKIP_FLAGS,
	RT_SKIP_NO_UNWINDING,
	RT_SKIP_READ,
	RT_SKIP_REASON_COUNT
};

/* A few words that follow the function's name, such as "has no room for a jump". */
const char *rt_skip_reason_text(enum rt_skip_reason reason);

/* Indexes into one of the plan's arrays. */
struct rt_plan_range {
	uint32_t first, count;
};

/* Bytes of the module to overwrite. They may cross a page, and are always one jump. */
struct rt_patch {
	uint64_t address;
	uint32_t size;
	/* Where the bytes are in the plan: see rt_patch_original(). */
	uint32_t bytes;
};

/* From here on in a stub, a thread is as before the instruction at `address`, but for some pushes.
 */
struct rt_plan_origin {
	uint32_t address, stub_offset : 30, pushes : 2;
};

/* The planner's own: a displaced instruction, and where its copy is in the stub. */
struct rt_plan_place {
	uint32_t address, stub_offset;
};

enum rt_fixup_kind {
	RT_FIXUP_MODULE,
	RT_FIXUP_ENTER_SLOT,
	RT_FIXUP_LEAVE_SLOT,
};

/* The planner's own: a displacement in a stub, which holds its target less some base. */
struct rt_plan_fixup {
	uint32_t stub_offset;
	enum rt_fixup_kind kind;
};

struct rt_planned_function {
	/* Its entry. Its .cold parts belong to it, and are not listed. */
	uint64_t address;
	/* If it is skipped, the rest is zero. */
	enum rt_skip_reason skipped;
	uint32_t stub_size;
	struct rt_plan_range patches, origins;
	/* The planner's own. */
	struct rt_plan_range places, fixups;
	uint32_t stub_bytes;
};

struct rt_plan {
	/* In order of address. */
	RT_VECTOR(struct rt_planned_function) functions;
	RT_VECTOR(struct rt_patch) patches;
	RT_VECTOR(struct rt_plan_origin) origins;
	/* What the file loads. Every stub must be within 2 GiB of all of it. */
	uint64_t start, end;
	/* NULL, or why no hook may run in a process once this file's code has. A constant text. */
	const char *peril;
	/* The planner's own. */
	RT_VECTOR(struct rt_plan_place) places;
	RT_VECTOR(struct rt_plan_fixup) fixups;
	RT_VECTOR(uint8_t) bytes;
};

/*
 * Plans every function, on all cores. `path` is for messages, and is where a debuglink is sought.
 * The error's code is ENOTSUP if the file is sound but cannot be patched: Go, packed, another
 * architecture. On success the caller frees *out with rt_plan_free(), which accepts a zeroed plan.
 */
RT_MUST_CHECK struct rt_error *
rt_plan_make(int fd, const char *path, const struct rt_debug_opener *opener, struct rt_plan *out);
void rt_plan_free(struct rt_plan *plan);

/* What the file has there. Patch a function only if the process has the same in all its patches. */
const uint8_t *rt_patch_original(const struct rt_plan *plan, const struct rt_patch *patch);

/* Run-time addresses, for one function. A stub needs no alignment. */
struct rt_placement {
	uint64_t load_bias;
	uint64_t stub;
	/* Words that hold the addresses of the hooks, within 2 GiB of the stub. */
	uint64_t enter_slot, leave_slot;
};

/* These fill in `stub_size` bytes, and `size` bytes. False if something is out of reach. */
bool rt_plan_write_stub(const struct rt_plan *plan, const struct rt_planned_function *function,
			const struct rt_placement *placement, uint8_t *out);
bool rt_plan_write_patch(const struct rt_plan *plan, const struct rt_planned_function *function,
			 const struct rt_patch *patch, const struct rt_placement *placement,
			 uint8_t *out);

/* The function that displaces the instruction at `address`, or NULL. It looks at them all. */
const struct rt_planned_function *rt_plan_find_displacer(const struct rt_plan *plan,
							 uint64_t address);

/*
 * Where a thread, or a signal frame, that stands at the run-time address `pc` must go on once the
 * function is patched: `pc` itself if it can stay. No other register changes. An instruction may be
 * displaced and yet lie outside every patch.
 *
 * Nothing need move back, as a stub still works once its function is unpatched. But a patch may
 * begin in the middle of an original instruction, so a thread that stands on a `jmp` there must
 * take it.
 */
uint64_t rt_plan_move_in(const struct rt_plan *plan, const struct rt_planned_function *function,
			 const struct rt_placement *placement, uint64_t pc);
