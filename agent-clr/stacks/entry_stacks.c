#include "agent-clr/stacks/entry_stacks.h"

#include <search.h>
#include <stdlib.h>

#include "agent-clr/description.h"
#include "agent-clr/runtime.h"
#include "agent-clr/stacks/places.h"
#include "agent-clr/stacks/walk.h"
#include "agent-native/managed/managed.h"

/* A number in the ring: of a place, by its code's address; or of a module, by its MVID. */
struct known {
	uint8_t key[16];
	uint32_t number;
};

/* Guards the two tsearch() trees, and the recording that their numbers are from. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *places, *modules;
static uint32_t recording;
static _Atomic bool has_unloaded;

struct job {
	const struct rt_walked_frame *frames;
	struct rt_managed_stack stack;
};

void rt_entry_stacks_forget_code(void)
{
	has_unloaded = true;
}

static int compare_known(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct known, number));
}

/* Gives 0 if it is not there. */
static uint32_t recall(void **tree, const void *key, size_t size)
{
	struct known wanted = {0};
	memcpy(wanted.key, key, size);
	struct known **found = (struct known **)tfind(&wanted, tree, compare_known);
	return found ? (*found)->number : 0;
}

/* Gives `number`. Without memory it is only defined again. */
static uint32_t remember(void **tree, const void *key, size_t size, uint32_t number)
{
	struct known *known = number ? calloc(1, sizeof(*known)) : NULL;
	if (!known)
		return number;
	memcpy(known->key, key, size);
	known->number = number;
	if (!tsearch(known, tree, compare_known))
		free(known);
	return number;
}

static uint32_t define_place(struct rt_describer *describer, const struct rt_walked_frame *frame)
{
	struct rt_code_place place;
	rt_describe_code(describer, frame->function, frame->code - 1, &place);
	uint32_t module = recall(&modules, place.mvid, sizeof(place.mvid));
	if (!module && place.assembly)
		module = remember(&modules, place.mvid, sizeof(place.mvid),
				  rt_define_assembly(place.assembly));
	return remember(
		&places, &frame->code, sizeof(frame->code),
		rt_managed_define_place(module, place.token, place.il_offset, place.name.bytes));
}

/* With no describer it defines none. False if some are missing. */
static bool find_places(struct job *job, struct rt_describer *describer)
{
	bool has_all = true;
	for (size_t i = 0; i < job->stack.count; i++) {
		struct rt_managed_caller *caller = &job->stack.callers[i];
		if (!caller->is_managed)
			continue;
		caller->place = recall(&places, &caller->code, sizeof(caller->code));
		if (!caller->place && describer)
			caller->place = define_place(describer, &job->frames[i]);
		has_all &= caller->place != 0;
	}
	return has_all;
}

/* The frames of the thread that waits for this one keep their assemblies loaded. */
static void *define_places(void *job)
{
	struct rt_describer describer = {0};
	find_places(job, &describer);
	rt_describer_free(&describer);
	return NULL;
}

static void number_callers(struct job *job)
{
	pthread_mutex_lock(&lock);
	bool is_new = recording != rt_managed_recording();
	recording = rt_managed_recording();
	if (is_new) {
		tdestroy(modules, free);
		modules = NULL;
	}
	if (atomic_exchange(&has_unloaded, false) || is_new) {
		tdestroy(places, free);
		places = NULL;
	}
	pthread_t thread;
	if (!find_places(job, NULL) && rt_runtime_start_thread(&thread, define_places, job))
		pthread_join(thread, NULL);
	pthread_mutex_unlock(&lock);
}

bool rt_enter_with_stack(uint32_t method, const struct rt_method_ref *definition)
{
	struct job job = {.stack.began = rt_managed_begin_stack(method)};
	if (!job.stack.began)
		return false;
	struct rt_walk walk = {.keeps_native_runs = true};
	size_t outside =
		rt_walk_thread(&walk, RT_OWN_THREAD) ? rt_walk_beyond(&walk, definition) : 0;
	job.stack.frame_end = (uintptr_t)__builtin_dwarf_cfa();
	if (outside && outside < walk.count)
		job.stack.callers = calloc(walk.count - outside, sizeof(*job.stack.callers));
	if (job.stack.callers) {
		job.frames = walk.frames + outside;
		job.stack.frame_end = job.frames->stack_pointer;
		for (const struct rt_walked_frame *frame = job.frames;
		     frame < walk.frames + walk.count; frame++)
			job.stack.callers[job.stack.count++] = (struct rt_managed_caller){
				frame->function != 0, 0, frame->code, frame->stack_pointer,
				frame->frame_pointer};
		number_callers(&job);
	}
	rt_managed_enter_with_stack(method, &job.stack);
	free(job.stack.callers);
	free(walk.frames);
	return true;
}
