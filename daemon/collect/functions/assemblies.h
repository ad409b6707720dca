/* A process's .NET assemblies. The agent names their methods, and their PDBs give the lines. */
#pragma once

#include "collect/functions/functions.h"
#include "symbols/assembly.h"

struct rt_known_assembly {
	uint32_t id;
	/* NULL if it has no lines. */
	struct rt_assembly *lines;
};

/* Zeroed to begin with. For one thread at a time. */
struct rt_assemblies {
	/* By number in the ring; the id is 0 until one is needed. */
	RT_VECTOR(struct rt_known_assembly) known;
	/* How many of the application's have had no PDB. */
	uint32_t without_pdb;
};

/* `site` is in the ring. The id is 0 if the user did not choose the method. */
RT_MUST_CHECK struct rt_error *
rt_assemblies_add_method(struct rt_assemblies *assemblies, struct rt_functions *functions,
			 const struct rt_ring *ring, const struct rt_ring_site *site, uint32_t *id);

/* The sequence points of a method in the ring's module `number`; none if it has no lines. */
RT_MUST_CHECK struct rt_error *rt_assemblies_find_points(struct rt_assemblies *assemblies,
							 struct rt_functions *functions,
							 const struct rt_ring *ring,
							 uint32_t number, uint32_t token,
							 rt_source_points *out);

/* `site` is an RT_SITE_CLR_PLACE. The caller frees *texts, which holds some of the frame's. */
RT_MUST_CHECK struct rt_error *
rt_assemblies_describe_place(struct rt_assemblies *assemblies, struct rt_functions *functions,
			     const struct rt_ring *ring, const struct rt_ring_site *site,
			     struct rt_stack_frame *out, char *texts[static 2]);

void rt_assemblies_destroy(struct rt_assemblies *assemblies);
