/* The assemblies that are loaded. A file that is in two load contexts is here twice. */
#pragma once

#include <stdatomic.h>

#include "agent-clr/names/generated.h"

/* Tokens that an assembly's probes need; see tokens.h. */
struct rt_probe_tokens {
	uint32_t quick_probe, quick_helper, slow_helper;
	/* As the helpers, with a third parameter. */
	uint32_t quick_lanes, slow_lanes;
	/* RuntimeHelpers.GetHashCode(object) */
	uint32_t identity;
};

/* What the entries of its compilations say of an assembly; see jit_entry.h. */
struct rt_assembly_in_journal {
	bool is_known;
	uint8_t origin;
	/* In the trace of that recording; 0 if it needs no source lines. */
	uint32_t number, recording;
};

struct rt_assembly {
	rt_module_id id;
	/* One from a single-file bundle is taken to lie beside the program. One from memory has
	 * only a name. */
	char *path;
	uint32_t flags;
	bool is_core_library, is_entry;
	/* The bytes of its file, if it was loaded from memory and they are still laid out so. */
	const uint8_t *image;
	/* Where it is mapped, if it is ReadyToRun. */
	const uint8_t *precompiled_image;
	/* A tsearch() tree of the tokens whose ReadyToRun code has a chosen method inlined. */
	void *inliners;
	struct rt_assembly *next;
	struct rt_assembly_in_journal jit;

	/* NULL until rt_assembly_metadata() is called, as it is for a chosen assembly. */
	struct rt_import *_Atomic import;

	/* The rest is zero unless the assembly is chosen. */
	struct rt_lambdas lambdas;
	/* An enum rt_verdict for each row of the method table, and an unused one for row 0. */
	_Atomic uint8_t *verdicts;
	uint32_t method_count;
	struct rt_probe_tokens tokens;

	/* Held while a method is rewritten at launch. It guards what follows. */
	pthread_mutex_t rewriting;
	/* In the trace of that recording; 0 until the first method is rewritten. */
	uint32_t number, recording;
	/* All that have ever had probes, as a list and by row. */
	struct rt_traced_method *traced_methods, **traced_by_row;
};

/* Describes a module that has just been loaded, or gives NULL. */
struct rt_assembly *rt_assembly_new(rt_module_id id);

/* Stays with the assembly. NULL if it cannot be opened. */
struct rt_import *rt_assembly_metadata(struct rt_assembly *assembly);

/* Prepares an assembly for its methods to be chosen. False if that fails. */
bool rt_assembly_open(struct rt_assembly *assembly);

/* Makes it one that is not chosen, while no thread is choosing. */
void rt_assembly_close(struct rt_assembly *assembly);

void rt_assembly_free(struct rt_assembly *assembly);

/* The table's lock, which a thread may take again. It also guards each assembly's `inliners`. */
void rt_assemblies_lock(void);
void rt_assemblies_unlock(void);

void rt_assemblies_add(struct rt_assembly *assembly);

/* Hands the assembly back to the caller. Gives NULL if it is not there. */
struct rt_assembly *rt_assemblies_remove(rt_module_id id);

/* NULL if it is not there. The runtime unloads no module while it makes a callback about it. */
struct rt_assembly *rt_assemblies_find(rt_module_id id);

/* The oldest, in a list through `next`. Hold the lock, or keep the table from changing. */
struct rt_assembly *rt_assemblies_first(void);
