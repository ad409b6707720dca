#include "agent-clr/attach/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent-clr/assemblies.h"
#include "agent-clr/attach/compile_gate.h"
#include "agent-clr/attach/suspension.h"
#include "agent-clr/runtime.h"
#include "agent-clr/stacks/walk.h"
#include "proto/clock.h"

enum {
	/* <Module>, which has an assembly's initializer. */
	GLOBAL_TYPE = RT_TOKEN_TYPE_DEF | 1,
	MOST_FRAME_BYTES = 64 * 1024,
	RETRY_MICROSECONDS = 200 * 1000,
};

struct native_frame {
	const struct native_frame *caller;
	void *return_address;
};

struct search {
	rt_module_id core_library;
	/* The runtime calls a load context, or a resolving handler, through this type. */
	uint32_t load_context;
	struct rt_walk walk;
	bool has_found;
};

static void find_load_context(struct search *search)
{
	rt_assemblies_lock();
	struct rt_assembly *core = rt_assemblies_first();
	while (core && !core->is_core_library)
		core = core->next;
	rt_assemblies_unlock();
	struct rt_import *import = core ? rt_assembly_metadata(core) : NULL;
	if (import &&
	    RT_CALL(import, FindTypeDefByName, u"System.Runtime.Loader.AssemblyLoadContext", 0,
		    &search->load_context) == RT_S_OK)
		search->core_library = core->id;
}

static bool is_for_loading(const struct search *search, rt_function_id function, bool is_outermost)
{
	rt_class_id type;
	rt_module_id module;
	uint32_t token;
	if (!function || RT_CALL(rt_runtime, GetFunctionInfo, function, &type, NULL, NULL) < 0 ||
	    RT_CALL(rt_runtime, GetClassIDInfo2, type, &module, &token, NULL, 0, NULL, NULL) < 0)
		return false;
	/* A program's entry point may be a global method too. */
	return (token == GLOBAL_TYPE && !is_outermost) ||
	       (module == search->core_library && token == search->load_context);
}

static const struct link_map *file_of(const void *address)
{
	struct dl_find_object found;
	return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

/* Only the runtime's own frames are followed, as they have frame pointers. They lie below `end`. */
static bool comes_from_jit(const struct rt_walked_frame *run, uintptr_t end)
{
	const struct link_map *runtime = file_of(rt_runtime->slots);
	struct native_frame frame = {(void *)run->frame_pointer, (void *)run->code};
	for (uintptr_t below = run->stack_pointer;;) {
		const struct link_map *file = file_of(frame.return_address);
		if (!file || file != runtime)
			return file && strcmp(basename(file->l_name), "libclrjit.so") == 0;
		const uintptr_t next = (uintptr_t)frame.caller;
		if (next < below || next > below + MOST_FRAME_BYTES || next >= end)
			return false;
		frame = *frame.caller;
		below = next + sizeof(frame);
	}
}

static bool is_free_of_loads(void *context, uintptr_t thread, uint32_t tid)
{
	(void)tid;
	struct search *search = context;
	search->walk.count = 0;
	rt_walk_thread(&search->walk, thread);
	const struct rt_walked_frame *frames = search->walk.frames;
	const size_t count = search->walk.count;
	for (size_t i = 1; i < count && !search->has_found; i++) {
		if (frames[i].function)
			continue;
		/*
		 * The first finds a load that another thread's compilation may wait for. The second
		 * finds an AssemblyLoad handler, which is reached by a tail call.
		 */
		const bool is_outermost = i + 1 == count;
		const uintptr_t end = is_outermost ? UINTPTR_MAX : frames[i + 1].stack_pointer;
		search->has_found = is_for_loading(search, frames[i - 1].function, is_outermost) ||
				    comes_from_jit(&frames[i], end);
	}
	return !search->has_found && !search->walk.lacked_memory;
}

/* A thread that the runtime will not walk, as one that is starting, is passed over. */
static int search_for_loads(void (*resume)(void))
{
	struct search search = {.walk.keeps_native_runs = true};
	find_load_context(&search);
	if (!rt_suspend_runtime())
		return EAGAIN;
	const bool are_all_free = rt_visit_managed_threads(is_free_of_loads, &search);
	if (are_all_free)
		resume();
	else
		rt_resume_runtime();
	free(search.walk.frames);
	if (search.has_found)
		return EINPROGRESS;
	return are_all_free ? 0 : EAGAIN;
}

int rt_shut_gate_between_loads(unsigned seconds)
{
	if (!rt_gate_shut())
		return EAGAIN;
	if (!rt_gate_has_lost_track())
		return 0;
	const uint64_t deadline = rt_clock_ns(CLOCK_MONOTONIC) + (seconds * 1000000000ULL);
	for (;;) {
		const bool is_last = rt_clock_ns(CLOCK_MONOTONIC) >= deadline;
		/* One that was between loads runs on: to its end, the gate or its next load. */
		rt_gate_open();
		int error = search_for_loads(rt_resume_runtime_until_rest);
		if (error && !is_last)
			usleep(RETRY_MICROSECONDS);
		if (!rt_gate_shut())
			return EAGAIN;
		if (!error)
			error = search_for_loads(rt_resume_runtime);
		if (!error || is_last)
			return error;
	}
}
