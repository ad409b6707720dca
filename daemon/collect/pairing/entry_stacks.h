/* Applies the notes that tell the callers of an entry: see RT_NOTE_ENTRY_STACK. */
#pragma once

#include "collect/pairing/outer_frames.h"

/* The callers so far. A zeroed one has none. */
struct rt_entry_stack {
	/* Ids, innermost first. */
	rt_numbers frames;
	bool is_complete;
};

RT_MUST_CHECK struct rt_error *rt_entry_stack_add_native(struct rt_entry_stack *stack,
							 struct rt_process_state *process,
							 const rt_caller_notes *notes,
							 uint32_t site);
RT_MUST_CHECK struct rt_error *rt_entry_stack_add_managed(struct rt_entry_stack *stack,
							  struct rt_process_state *process,
							  uint32_t place);

/* Adds an RT_OP_STACK if the user wants it, and empties the stack. */
RT_MUST_CHECK struct rt_error *rt_entry_stack_store(struct rt_entry_stack *stack,
						    struct rt_track *track, uint32_t site,
						    uint64_t ticks);

/* Leaves it empty. */
void rt_entry_stack_free(struct rt_entry_stack *stack);
