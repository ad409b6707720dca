#include "agent-clr/jit/jit_entry.h"

#include <stdlib.h>

#include "agent-clr/choice.h"
#include "agent-clr/description.h"
#include "agent-clr/jit/jit_targets.h"
#include "agent-clr/names/loaded_types.h"
#include "agent-clr/origin.h"
#include "agent-clr/runtime.h"
#include "agent-clr/stacks/places.h"
#include "agent-native/managed/managed.h"

enum {
	MOST_TYPE_ARGUMENTS = 64,
	TIER_0 = 3,
};

/* Guards each assembly's `jit`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void describe_assembly(struct rt_assembly *assembly, struct rt_jit_entry *entry)
{
	uint32_t recording = rt_managed_recording();
	pthread_mutex_lock(&lock);
	struct rt_assembly_in_journal known = assembly->jit;
	pthread_mutex_unlock(&lock);
	/* Not under the lock, as the runtime may wait. Threads that race each define a module. */
	if (!known.is_known || known.recording != recording) {
		known = (struct rt_assembly_in_journal){true, rt_origin_of(assembly), 0, recording};
		if (known.origin == RT_ORIGIN_APPLICATION && rt_assembly_metadata(assembly))
			known.number = rt_define_assembly(assembly);
		pthread_mutex_lock(&lock);
		assembly->jit = known;
		pthread_mutex_unlock(&lock);
	}
	entry->origin = known.origin;
	entry->module = known.number;
	uint32_t row = entry->token & RT_TOKEN_ROW;
	entry->has_probes =
		row && row <= assembly->method_count && assembly->verdicts[row] == RT_REWRITTEN;
}

static void spell_type_arguments(struct rt_text *text, rt_function_id function)
{
	rt_class_id types[MOST_TYPE_ARGUMENTS];
	uint32_t count = 0;
	if (RT_CALL(rt_runtime, GetFunctionInfo2, function, 0, NULL, NULL, NULL,
		    MOST_TYPE_ARGUMENTS, &count, types) < 0)
		return;
	for (uint32_t i = 0; i < count && i < MOST_TYPE_ARGUMENTS; i++) {
		rt_text_add(text, i ? ", " : "<");
		rt_spell_loaded_type(text, types[i], NULL, NULL);
	}
	rt_text_add(text, count ? ">" : "");
}

_Static_assert(sizeof(struct rt_native_range) == sizeof(struct rt_jit_mapping), "they are one");

void rt_jit_entry_write(struct rt_jit_entry *entry, const struct rt_method_loaded *event,
			uint32_t event_size, struct iovec decisions)
{
	entry->address = event->address;
	entry->token = event->token;
	entry->tier = event->flags >> RT_LOADED_TIER_SHIFT & RT_LOADED_TIER_MASK;
	entry->origin = RT_ORIGIN_FRAMEWORK;
	struct rt_text arguments;
	rt_text_cut(&arguments, 0);
	struct rt_assembly *assembly =
		event->flags & RT_LOADED_DYNAMIC ? NULL : rt_assemblies_find(event->module);
	if (assembly && !(assembly->flags & RT_MODULE_DYNAMIC))
		describe_assembly(assembly, entry);
	if (assembly && event->flags & RT_LOADED_GENERIC)
		spell_type_arguments(&arguments, event->function);

	struct iovec all[1 + RT_JIT_PART_COUNT] = {{entry, sizeof(*entry)}}, *parts = all + 1;
	parts[RT_JIT_NAMES] = (struct iovec){(void *)(event + 1), event_size - sizeof(*event)};
	parts[RT_JIT_TYPE_ARGUMENTS] = (struct iovec){arguments.bytes, arguments.length};
	parts[RT_JIT_CODE] = (struct iovec){(void *)event->address, event->size};
	parts[RT_JIT_DECISIONS] = decisions;
	uint32_t ranges = 0;
	struct rt_native_range *map = entry->module ? rt_native_map(event->address, &ranges) : NULL;
	parts[RT_JIT_MAP] = (struct iovec){map, ranges * sizeof(*map)};
	/* Most compilations are quick ones of the framework, whose code is seldom read. */
	if (entry->origin == RT_ORIGIN_APPLICATION || entry->tier != TIER_0)
		parts[RT_JIT_TARGETS] = rt_jit_name_targets(parts[RT_JIT_CODE]);
	for (size_t i = 0; i < RT_JIT_PART_COUNT; i++)
		entry->part_sizes[i] = parts[i].iov_len;
	rt_managed_journal(all, sizeof(all) / sizeof(*all));
	free(map);
	free(parts[RT_JIT_TARGETS].iov_base);
}
