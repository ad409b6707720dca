/* What each of a ring's sites means, worked out once, when an event first names it. */
#pragma once

#include "collect/frame.h"
#include "collect/functions/assemblies.h"
#include "collect/functions/functions.h"
#include "collect/functions/patched.h"

struct rt_site {
	/* As in trace/ops.h, for a timed event. */
	uint32_t callee, op;
	/*
	 * From the hook's stack pointer to the frame's position: its canonical frame address, which
	 * is what frames are compared by. An odd position is only a lower bound.
	 */
	uint32_t rise;
	/* From the stack pointer to the lowest position that the innermost frame may have. */
	uint32_t clearance;
	/*
	 * And how far above that it may be, for the event to be plain: a power of two, or
	 * UINT32_MAX for any way. 0 while it is unresolved.
	 */
	_Atomic uint32_t reach;
	/* The bits of the innermost frame's callee that must equal ours. */
	uint32_t match;
	/* How the stack's top moves, in bytes; 0 if the function was not chosen, or is muted. */
	int32_t step;
	/* As in proto/async.h, and then its events are never plain; and its function's trigger. */
	uint32_t async_role, async_trigger;
	/* Of a leave: see rt_site_table_tail_function(). 0 until that is called. */
	_Atomic uint32_t tail_function;
	/* Of a native enter: an address at run time, just after its function's start. */
	uint64_t after_entry;
};

/*
 * A site as the hot loop wants it, with no branch on its kind and few loads. A key is a position
 * above a callee, as a frame begins. An event is plain if the innermost frame's key, less the
 * event's position, plus `bias`, has every bit set that is not `ignored`. Zeroed, it never is.
 */
struct rt_plain_site {
	_Atomic uint64_t ignored, bias;
	/* Of the frame that it enters, less the event's position. */
	uint64_t key;
	/* Under --fast, that of an untimed event. */
	uint32_t op;
	int32_t step;
};

struct rt_site_table {
	/* RT_MAX_SITES of each. Read them without the lock: `reach` first, or `ignored` and `bias`.
	 */
	struct rt_site *sites;
	struct rt_plain_site *plain_sites;
	bool is_fast;
	/* Guards the rest. */
	pthread_mutex_t lock;
	const struct rt_ring *ring;
	/* No site from here up has been resolved. */
	uint32_t end;
	struct rt_functions functions;
	/* From a module's number in the ring to its held rt_module_file. */
	struct rt_map files;
	struct rt_assemblies assemblies;
	rt_patched_modules patched;
	/* Events of unchosen sites that threads have counted as lost, and no gap has yet left out.
	 */
	uint64_t unchosen_drops;
	/* A _pexit has run. */
	_Atomic bool has_seen_pexit;
	/* From an exception's site to its label. */
	struct rt_map labels;
};

RT_MUST_CHECK struct rt_error *rt_site_table_init(struct rt_site_table *table,
						  const struct rt_ring *ring,
						  struct rt_recording_state *recording,
						  struct rt_segment_writer *writer);

/* Accepts a zeroed table. */
void rt_site_table_destroy(struct rt_site_table *table);

/* Gives NULL in `*out` if the ring does not define the site. */
RT_MUST_CHECK struct rt_error *rt_site_table_resolve(struct rt_site_table *table, uint32_t number,
						     const struct rt_site **out);

/* Gives 0 if the ring does not define it. */
RT_MUST_CHECK struct rt_error *rt_site_table_exception(struct rt_site_table *table, uint32_t number,
						       uint64_t *label);

/*
 * The agent stops recording the site. Its events that are on their way are never plain, and are
 * dropped. If the site has been resolved, no thread may be draining.
 */
void rt_site_table_switch_off(struct rt_site_table *table, struct rt_site *site);

/* Tells the agent again of a site that has been switched off. */
void rt_site_table_silence(const struct rt_site_table *table, uint32_t number);

/* These take a site out of RT_MODE_VALUES, and out of RT_MODE_STACKED. */
void rt_site_table_decline_values(const struct rt_site_table *table, uint32_t number);
void rt_site_table_decline_stacks(const struct rt_site_table *table, uint32_t number);

/* Takes RT_MODE_TELLS_TARGET from a site. */
void rt_site_table_decline_targets(const struct rt_site_table *table, uint32_t number);

/* For a native site that is on: rt_functions_tail() of its function. */
RT_MUST_CHECK struct rt_error *rt_site_table_tail_function(struct rt_site_table *table,
							   uint32_t number, uint32_t *id);

/* Moves a site to RT_MODE_UNTIMED from RT_MODE_TIMED, or back. One in any other mode stays in it.
 */
void rt_site_table_set_untimed(const struct rt_site_table *table, uint32_t number, bool is_untimed);

/* The table holds the file, which is NULL outside any module. */
struct rt_place {
	struct rt_module_file *file;
	uint64_t address;
};

/* Under the lock. From an address at run time, in the ring's module `number`, to one in a file. */
RT_MUST_CHECK struct rt_error *rt_site_table_locate(struct rt_site_table *table, uint32_t number,
						    uint64_t address, struct rt_place *out);

/*
 * Takes from a thread's `*lost` the events that were dropped before their site was found not to be
 * chosen. Those are counted by site and not by thread, so only the process's total is exact.
 */
RT_MUST_CHECK struct rt_error *rt_site_table_discount_unchosen(struct rt_site_table *table,
							       uint64_t *lost);
