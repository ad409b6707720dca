#include "instrument/wards.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "instrument/namespaces.h"
#include "instrument/patch/undoing.h"
#include "instrument/ptrace/injection.h"
#include "proto/handshake.h"

enum {
	/* Each finds those that were forked during the one before. */
	MOST_SEARCHES = 8
};

bool rt_ward_is_gone(const struct rt_ward *ward)
{
	char byte;
	return pread(ward->maps, &byte, 1, 0) <= 0;
}

/* Again afterwards, for a library that the agent was patching meanwhile. */
static struct rt_error *detach(struct rt_address_space *space, uint64_t ticket)
{
	RT_TRY(rt_unpatch_all(space));
	RT_TRY(rt_inject_detach(space, ticket));
	return rt_unpatch_all(space);
}

static struct rt_error *enter(struct rt_wards *wards, struct rt_ward *ward)
{
	const pid_t pid = ward->target->pid;
	RT_TRY(rt_target_open_memory(ward->target, &ward->space));
	RT_TRY(rt_applier_plan(&wards->applier, ward->target));
	struct rt_agent_settings settings = *wards->agent;
	settings.collector_uid = rt_uid_within(pid, settings.collector_uid);
	/* What a recording that was killed has left. */
	RT_TRY(rt_unpatch_all(&ward->space));
	RT_TRY(rt_inject_attach(&ward->space, &settings));
	struct rt_error *err = rt_applier_patch(&wards->applier, ward->target, &ward->space);
	if (err)
		rt_error_free(detach(&ward->space, settings.ticket));
	ward->is_entered = !err;
	return err;
}

struct rt_error *rt_wards_take(struct rt_wards *wards, const struct rt_target *target)
{
	RT_TRY(RT_VECTOR_RESERVE(&wards->list, wards->list.count + 1));
	struct rt_ward ward = {.target = target,
			       .space.memory = -1,
			       .maps = rt_proc_open(target->pid, "maps", O_RDONLY)};
	struct rt_error *err = !rt_target_admits_profiler(target) ? enter(wards, &ward) : NULL;
	if (!err) {
		wards->list.items[wards->list.count++] = ward;
		return NULL;
	}
	if (rt_ward_is_gone(&ward)) {
		rt_error_free(err);
		err = rt_address_space_gone();
	}
	rt_address_space_close(&ward.space);
	rt_close_fd(&ward.maps);
	return err;
}

void rt_wards_patch_profiled(struct rt_wards *wards)
{
	struct rt_applier *applier = &wards->applier;
	RT_VECTOR_EACH (ward, &wards->list) {
		const pid_t pid = ward->target->pid;
		if (ward->is_entered || !rt_chooser_may_patch(applier->chooser))
			continue;
		/* A --module may give assemblies alone, which takes no debugger's rights. */
		struct rt_error *err = rt_address_space_open(pid, &ward->space);
		if (err && !rt_chooser_has(applier->chooser, RT_PATTERN_PATCH)) {
			rt_error_free(err);
			continue;
		}
		if (!err)
			err = rt_unpatch_all(&ward->space)
				      ?: rt_applier_patch(applier, ward->target, &ward->space);
		if (err)
			applier->notice(rt_error_wrap(
				err, "the native code of process %d is not traced", pid));
	}
}

/* A process is known by its ring's name. The collector has the ring too, and no agent. */
static bool is_in_recording(const struct rt_mappings *mappings, uint64_t ticket)
{
	char ring[64];
	snprintf(ring, sizeof(ring), "memfd:" RT_RING_NAME "-%016" PRIx64, ticket);
	return rt_mappings_find(mappings, ring) && rt_mappings_find(mappings, RT_AGENT_GLOB);
}

/* Only the memory of those is opened, as Yama logs each refusal. */
static bool open_if_in_recording(pid_t pid, uint64_t ticket, struct rt_address_space *space)
{
	rt_error_free(rt_mappings_read(pid, &space->mappings));
	if (!is_in_recording(&space->mappings, ticket))
		return false;
	rt_error_free(rt_address_space_open(pid, space));
	return space->memory >= 0 && is_in_recording(&space->mappings, ticket);
}

void rt_wards_inherit(struct rt_wards *wards, const struct rt_target *target)
{
	struct rt_ward ward = {.target = target,
			       .space.memory = -1,
			       .maps = -1,
			       .is_entered = !rt_target_admits_profiler(target)};
	if (!open_if_in_recording(target->pid, wards->agent->ticket, &ward.space))
		rt_address_space_close(&ward.space);
	wards->applier.notice(RT_VECTOR_PUSH(&wards->list, ward));
}

static void leave(const struct rt_wards *wards, struct rt_address_space *space)
{
	struct rt_error *err = detach(space, wards->agent->ticket);
	if (err && !rt_address_space_is_gone(space))
		wards->applier.notice(
			rt_error_wrap(err,
				      "the hooks of process %d record nothing now, and the next "
				      "attach will put them back; this one could not",
				      space->pid));
	else
		rt_error_free(err);
}

/* A child may have left its family. False if there were none. */
static bool leave_forked(const struct rt_wards *wards, struct rt_map *seen)
{
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	rt_error_free(rt_proc_list("/proc", &processes));
	const uint64_t since = rt_proc_stat(getpid(), getpid()).start_ticks;
	bool found = false;
	RT_VECTOR_EACH (number, &processes) {
		const pid_t pid = (pid_t)*number;
		uint64_t *was_seen = rt_map_at(seen, *number);
		if (!was_seen || (*was_seen)++ || rt_proc_stat(pid, pid).start_ticks < since)
			continue;
		RT_CLEANUP(rt_address_space_close) struct rt_address_space space = {.memory = -1};
		if (!open_if_in_recording(pid, wards->agent->ticket, &space))
			continue;
		found = true;
		leave(wards, &space);
	}
	return found;
}

void rt_wards_leave(struct rt_wards *wards)
{
	RT_CLEANUP(rt_map_free) struct rt_map seen = {0};
	RT_VECTOR_EACH (ward, &wards->list) {
		if (ward->space.memory >= 0 && ward->is_entered)
			leave(wards, &ward->space);
		else if (ward->space.memory >= 0)
			wards->applier.notice(rt_unpatch_all(&ward->space));
		uint64_t *was_seen = ward->is_entered ? rt_map_at(&seen, ward->target->pid) : NULL;
		if (was_seen)
			*was_seen = 1;
	}
	for (int i = 0; seen.count && i < MOST_SEARCHES && leave_forked(wards, &seen); i++)
		continue;
}
