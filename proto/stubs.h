/*
 * A module that is patched has an area of stubs within 2 GiB of it, readable and executable:
 *
 *   hooks' addresses | stubs | table | functions | patches | their bytes | unwind rules
 *
 * It holds all that undoing the patches takes, so any later ringtrace can do that. It stays mapped
 * while its module does, as a thread may be in a stub at any time, and the next attach uses it
 * again: each function's stub has a place of its own, whether or not the function is chosen.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rt_stub_area {
	uint64_t enter_hook, leave_hook;
	/* From here to the rt_stub_table. */
	uint64_t table;
	/* And to an .eh_frame_hdr. It lies outside an area that has none. */
	uint64_t frames;
};

/* A state from RT_STUB_SKIPPED up is a reason, and an index into the table's texts. */
enum rt_stub_state {
	RT_STUB_UNCHOSEN = 0,
	RT_STUB_PATCHED = 1,
	/* The budget has muted it. The collector sets this, and a guardian then sets the next. */
	RT_STUB_MUTED = 2,
	RT_STUB_UNPATCHED = 3,
	RT_STUB_SKIPPED = 4,
	/* The process does not have the file's bytes there. */
	RT_STUB_DIFFERS = RT_STUB_SKIPPED,
	RT_STUB_AGENT_NEEDS_IT = 5,
	RT_STUB_UNSAFE = 6,
	RT_STUB_STATES = 32
};

struct rt_stub_function {
	/* From the module's start, and from the area's. Both rise from one function to the next. */
	uint32_t entry, stub;
	uint32_t state;
};

struct rt_stub_patch {
	/* From the module's start. They are in this order. */
	uint32_t offset;
	uint32_t size, function;
	/* From the table to the original bytes, which the new ones follow. */
	uint32_t bytes;
};

/* It goes into the ring, up to its last function, as an RT_REMARK_PATCHED. */
struct rt_stub_table {
	/* The file's own address for the module's start. */
	uint64_t file_start;
	uint32_t function_count, patch_count;
	/* In the ring only: the module's number there, and whether a parent did the patching. */
	uint32_t module, is_inherited;
	/* In the ring only: set by the collector with RT_STUB_MUTED, and cleared by a guardian. */
	uint32_t has_muted;
	char reasons[RT_STUB_STATES][80];
	struct rt_stub_function functions[];
};

static inline size_t rt_stub_listing_size(uint32_t function_count)
{
	return offsetof(struct rt_stub_table, functions) +
	       (function_count * sizeof(struct rt_stub_function));
}

static inline struct rt_stub_patch *rt_stub_patches(struct rt_stub_table *table)
{
	return (struct rt_stub_patch *)&table->functions[table->function_count];
}

/* The agent's list of areas, which it exports for a guardian. */
#define RT_STUB_LIST "rt_agent_stubs"

enum {
	RT_MOST_STUB_AREAS = 1024
};

struct rt_stub_place {
	/* Run-time addresses. A free entry has no `area`. */
	uint64_t module_start, module_end, area, size;
	/* Where the table is in the ring. */
	uint64_t listing, listing_ring_id;
	/* The area is filled in, and patches may lead to it. */
	uint64_t is_in_use;
};

struct rt_stub_list {
	uint64_t count;
	struct rt_stub_place places[RT_MOST_STUB_AREAS];
};

enum {
	RT_MOST_SERVICE_CHOICE_BYTES = 2048
};

/*
 * After an RT_GREETING_PATCH the agent sends an rt_patch_request, and gets an rt_patch_offer. If
 * that has a size, it sends the address of an area in 8 bytes, and gets what the area is to hold.
 */
struct rt_patch_request {
	uint64_t bias, enter_hook, leave_hook;
	/* It is the executable that `record` was given, and nothing in the process has hooks. */
	uint8_t is_named;
	uint8_t has_hooks, is_in_dotnet;
	/* As it was run or loaded, which may have been by a link. */
	char name[256];
	/* From a service, whose collector does not know it: see RT_CHOICE_VARIABLE. */
	char choice[RT_MOST_SERVICE_CHOICE_BYTES];
};

struct rt_patch_offer {
	uint64_t module_start, module_end, size;
};

enum rt_patch_step {
	/*
	 * Changes no byte, but finds the functions that differ, and has the kernel copy the pages:
	 * so the next step is quick, and cannot fail for want of memory or rights.
	 */
	RT_PATCH_CHECK,
	RT_PATCH_APPLY,
	RT_PATCH_UNDO,
	RT_PATCH_UNDO_MUTED,
};

enum {
	RT_PATCH_WINDOW_BYTES = 64 << 10,
	/* No more than a page, so that a window has no hole. */
	RT_PATCH_WINDOW_GAP = 4096
};

/* The code of one module, through /proc/PID/mem, which heeds no page's protection. */
struct rt_patch_target {
	struct rt_stub_table *table;
	uint64_t module_start;
	int memory;
	bool (*transfer)(int memory, bool writes, uint8_t *bytes, size_t size, uint64_t address);
	/* RT_PATCH_WINDOW_BYTES of room. */
	uint8_t *window;
};

/* `volatile` keeps memcmp and memcpy out of it, which may be half patched just then. */
static inline bool rt_patch_is_there(const volatile uint8_t *code, const uint8_t *bytes,
				     size_t size)
{
	while (size && code[size - 1] == bytes[size - 1])
		size--;
	return !size;
}

/* Wholly, or in part: a write ends at any page if its writer is killed. */
static inline bool rt_patch_is_written(const volatile uint8_t *code, const uint8_t *original,
				       size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (code[i] != original[i] && code[i] != original[size + i])
			return false;
	}
	return !rt_patch_is_there(code, original, size);
}

static inline bool rt_patch_is_due(const struct rt_stub_table *table,
				   const struct rt_stub_patch *patch, enum rt_patch_step step)
{
	uint32_t state = table->functions[patch->function].state;
	return state == (step == RT_PATCH_UNDO_MUTED ? RT_STUB_MUTED : RT_STUB_PATCHED) ||
	       (step == RT_PATCH_UNDO && state == RT_STUB_MUTED);
}

/* Whether the window is to be written back for it. */
static inline bool rt_patch_one(struct rt_stub_table *table, const struct rt_stub_patch *patch,
				enum rt_patch_step step, volatile uint8_t *code)
{
	const uint8_t *original = (uint8_t *)table + patch->bytes, *new = original + patch->size;
	const bool is_original = rt_patch_is_there(code, original, patch->size);
	if (step == RT_PATCH_CHECK) {
		if (is_original || rt_patch_is_there(code, new, patch->size))
			return true;
		table->functions[patch->function].state = RT_STUB_DIFFERS;
		return false;
	}
	const bool applies = step == RT_PATCH_APPLY;
	if (applies ? !is_original : !rt_patch_is_written(code, original, patch->size))
		return false;
	for (size_t i = 0; i < patch->size; i++)
		code[i] = (applies ? new : original)[i];
	return true;
}

/*
 * False if some of the code could not be read or written. An undoing does the rest even so, and
 * passes over code that has been unloaded.
 */
static inline bool rt_patch_take_step(const struct rt_patch_target *target, enum rt_patch_step step)
{
	struct rt_stub_table *table = target->table;
	const struct rt_stub_patch *next = rt_stub_patches(table), *end = next + table->patch_count;
	bool is_whole = true;
	while (next < end && (is_whole || step >= RT_PATCH_UNDO)) {
		const struct rt_stub_patch *first = next++, *last = first;
		if (!rt_patch_is_due(table, first, step))
			continue;
		for (; next < end && next->offset - last->offset < RT_PATCH_WINDOW_GAP &&
		       next->offset + next->size - first->offset <= RT_PATCH_WINDOW_BYTES;
		     next++)
			last = rt_patch_is_due(table, next, step) ? next : last;
		size_t size = last->offset + last->size - first->offset;
		uint64_t address = target->module_start + first->offset;
		bool was_read =
			target->transfer(target->memory, false, target->window, size, address);
		bool writes = false;
		for (const struct rt_stub_patch *patch = first; was_read && patch <= last;
		     patch++) {
			if (rt_patch_is_due(table, patch, step))
				writes |= rt_patch_one(table, patch, step,
						       target->window +
							       (patch->offset - first->offset));
		}
		is_whole &= writes ? target->transfer(target->memory, true, target->window, size,
						      address)
				   : was_read || step >= RT_PATCH_UNDO;
	}
	return is_whole;
}
