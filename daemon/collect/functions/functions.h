/* A process's modules and functions: numbered, named and written when first met. */
#pragma once

#include "base/map.h"
#include "collect/recording.h"

struct rt_known_function {
	uint32_t module;
	uint64_t address;
	/* By the user, so it is never muted. */
	bool is_named;
	bool is_muted;
	uint64_t muted_ticks;
	/*
	 * The first function of the same .NET method, or 0. They are muted together: instantiations
	 * share their probes, and an async call without its machine would end at its first await.
	 */
	uint32_t leader;
	/* As rt_chooser_trigger() gives it. */
	uint32_t trigger;
	/* The id that rt_functions_tail() has given for it, and the reverse; or 0. */
	uint32_t tail, tail_of;
	bool is_patched;
	bool has_stacks, has_values;
	/* Even under --fast, and however tiny it is. */
	bool stays_timed;
	Rt__AsyncKind async_kind;
};

/* For one thread at a time. Zero it, and set the first three fields. */
struct rt_functions {
	struct rt_recording_state *recording;
	struct rt_segment_writer *writer;
	const struct rt_ring_header *header;

	/* By id less one. The files are held; an assembly has none. */
	RT_VECTOR(struct rt_module_file *) modules;
	RT_VECTOR(struct rt_known_function) functions;
	struct rt_map module_ids, function_ids;
	/* From a module and a token to their `leader`. */
	struct rt_map leaders;
	uint32_t label_count;
};

/*
 * The id of the function at `address` in `file`, which is NULL for code outside any module. It is 0
 * if the user did not choose the function, or it has been muted.
 */
RT_MUST_CHECK struct rt_error *rt_functions_native(struct rt_functions *table,
						   struct rt_module_file *file, uint64_t address,
						   uint32_t *id);

/* The same for a function that is patched, which no --module leaves out. */
RT_MUST_CHECK struct rt_error *rt_functions_patched(struct rt_functions *table,
						    struct rt_module_file *file, uint64_t address,
						    uint32_t *id);

/* What stands for the time after the tail calls of a native function: see tail_jumps.h. */
RT_MUST_CHECK struct rt_error *rt_functions_tail(struct rt_functions *table, uint32_t function,
						 uint32_t *id);

/* Defines nothing. */
bool rt_functions_is_muted(const struct rt_functions *table, const struct rt_module_file *file,
			   uint64_t address);

/* Gives a new id each time, as does the next: the caller knows an assembly and a method by number.
 */
RT_MUST_CHECK struct rt_error *rt_functions_add_assembly(struct rt_functions *table,
							 const char *path,
							 const uint8_t mvid[static 16],
							 uint32_t *id);
RT_MUST_CHECK struct rt_error *rt_functions_add(struct rt_functions *table,
						const struct rt_known_function *function,
						const struct rt_symbol *symbol, uint32_t *id);
/* The same, whatever the user chose. */
RT_MUST_CHECK struct rt_error *rt_functions_define(struct rt_functions *table,
						   const struct rt_known_function *function,
						   const struct rt_symbol *symbol, uint32_t *id);
RT_MUST_CHECK struct rt_error *rt_functions_add_label(struct rt_functions *table, const char *text,
						      uint32_t *id);

/* The opposite of rt_functions_native(). The file is not held for the caller. */
void rt_functions_locate(const struct rt_functions *table, uint32_t id,
			 struct rt_module_file **file, uint64_t *address);

void rt_functions_destroy(struct rt_functions *table);
