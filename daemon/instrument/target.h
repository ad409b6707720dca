/* What a running process offers, and whether it can be attached to. Nothing here disturbs it. */
#pragma once

#include <sys/stat.h>

#include "base/map.h"
#include "instrument/address_space.h"

enum rt_offer {
	RT_OFFERS_CYG = 1,
	RT_OFFERS_PENTER = 2,
	RT_OFFERS_DOTNET = 4,
	RT_OFFERS_HOOKS = RT_OFFERS_CYG | RT_OFFERS_PENTER,
};

/* A zeroed one is empty. */
struct rt_target {
	pid_t pid;
	struct rt_proc_status status;
	struct rt_mappings mappings;
	unsigned offers;
	/* The code of the modules that call hooks. */
	RT_VECTOR(const struct rt_mapping *) hooked;
	/* A module that takes the hooks for itself, or NULL. */
	const struct rt_mapping *rival;
	/* The module that holds the .NET runtime, or NULL. */
	const struct rt_mapping *dotnet_runtime;
	/* See rt_dotnet_obstacle(). */
	const char *dotnet_obstacle;
};

typedef RT_VECTOR(struct rt_target) rt_targets;

/* `known_files` starts empty, and saves reading the same library for each process. */
RT_MUST_CHECK struct rt_error *rt_target_read(pid_t pid, struct rt_map *known_files,
					      struct rt_target *out);
void rt_target_free(struct rt_target *target);
void rt_targets_free(rt_targets *targets);

/* Whether its runtime lets the agents in. Its native hooks then need no ptrace either. */
static inline bool rt_target_admits_profiler(const struct rt_target *target)
{
	return target->offers & RT_OFFERS_DOTNET && !target->dotnet_obstacle;
}

/* Why it cannot be attached to, or NULL. An error's code is EBUSY if it is being recorded. */
RT_MUST_CHECK struct rt_error *rt_target_obstacle(const struct rt_target *target);

/* As rt_address_space_open(), but a denial says what stands in the way. */
RT_MUST_CHECK struct rt_error *rt_target_open_memory(const struct rt_target *target,
						     struct rt_address_space *out);

bool rt_target_has_hooks_in(const struct rt_target *target, const struct rt_mapping *module);
bool rt_target_is_executable(const struct rt_target *target, const struct rt_mapping *mapping);

/* The file behind one of its mappings, or -1. */
int rt_target_open_file(const struct rt_target *target, const struct rt_mapping *mapping);

static inline uint64_t rt_file_key(const struct stat *file)
{
	return (file->st_ino ^ (uint64_t)file->st_dev << 40) ?: 1;
}
