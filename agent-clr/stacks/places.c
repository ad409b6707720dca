#include "agent-clr/stacks/places.h"

#include <stdlib.h>

#include "agent-clr/names/method_names.h"
#include "agent-clr/runtime.h"

enum {
	/* One for each tier, and for each loop that was replaced on the stack. */
	MOST_BODIES = 256,
	HOT_AND_COLD = 2,
};

#define NO_MAPPING ((uint32_t)-1)
#define PROLOG ((uint32_t)-2)
#define EPILOG ((uint32_t)-3)

/* A cold part's offsets go on from the end of the hot one. */
static bool find_in_body(uintptr_t start, uintptr_t code, uint32_t *offset)
{
	struct rt_code_part parts[HOT_AND_COLD];
	uint32_t count = 0;
	if (!start || RT_CALL(rt_runtime, GetCodeInfo4, start, HOT_AND_COLD, &count, parts) < 0)
		return false;
	size_t before = 0;
	for (uint32_t i = 0; i < count && i < HOT_AND_COLD; before += parts[i++].size) {
		if (code - parts[i].start < parts[i].size) {
			*offset = (uint32_t)(before + code - parts[i].start);
			return true;
		}
	}
	return false;
}

/* As the runtime's own stack traces have it. The last range has no end. */
static uint32_t look_up(const struct rt_native_range *map, uint32_t count, uint32_t offset)
{
	uint32_t found = NO_MAPPING, last = 0;
	for (const struct rt_native_range *range = map; range < map + count; range++) {
		if (range->il_offset < EPILOG && range->il_offset > last)
			last = range->il_offset;
		if (found == NO_MAPPING && range->start <= offset &&
		    (offset < range->end || (!range->end && range->il_offset != PROLOG)))
			found = range->il_offset;
	}
	if (found == EPILOG)
		return last;
	return found == PROLOG || found == NO_MAPPING ? 0 : found;
}

struct rt_native_range *rt_native_map(uintptr_t start, uint32_t *count)
{
	uint32_t room = 0, given = 0;
	RT_CALL(rt_runtime, GetILToNativeMapping3, start, 0, &room, NULL);
	struct rt_native_range *map = room ? calloc(room, sizeof(*map)) : NULL;
	if (!map || RT_CALL(rt_runtime, GetILToNativeMapping3, start, room, &given, map) < 0)
		given = 0;
	*count = given < room ? given : room;
	return map;
}

static uint32_t il_offset_in(uintptr_t start, uint32_t offset)
{
	uint32_t count;
	struct rt_native_range *map = rt_native_map(start, &count);
	uint32_t found = count ? look_up(map, count, offset) : RT_UNKNOWN_IL_OFFSET;
	free(map);
	return found;
}

/* The runtime takes rewritten IL back to the original, by the map that it was given. */
static uint32_t il_offset_at(uintptr_t code)
{
	rt_function_id function;
	uintptr_t version, starts[MOST_BODIES];
	uint32_t count = 0, offset;
	if (RT_CALL(rt_runtime, GetFunctionFromIP3, code, &function, &version) < 0 ||
	    RT_CALL(rt_runtime, GetNativeCodeStartAddresses, function, version, MOST_BODIES, &count,
		    starts) < 0)
		return RT_UNKNOWN_IL_OFFSET;
	for (uint32_t i = 0; i < count && i < MOST_BODIES; i++) {
		if (find_in_body(starts[i], code, &offset))
			return il_offset_in(starts[i], offset);
	}
	return RT_UNKNOWN_IL_OFFSET;
}

static struct rt_assembly *assembly_of(struct rt_describer *describer, rt_module_id module)
{
	struct rt_assembly *assembly = describer->assemblies;
	while (assembly && assembly->id != module)
		assembly = assembly->next;
	if (!assembly && module) {
		assembly = rt_assembly_new(module);
		if (!assembly)
			return NULL;
		assembly->next = describer->assemblies;
		describer->assemblies = assembly;
	}
	return assembly && rt_assembly_metadata(assembly) ? assembly : NULL;
}

void rt_describe_code(struct rt_describer *describer, rt_function_id function, uintptr_t code,
		      struct rt_code_place *out)
{
	struct rt_method_ref method = rt_runtime_method_of(function);
	struct rt_assembly *assembly = assembly_of(describer, method.module);
	*out = (struct rt_code_place){.token = method.token ?: RT_TOKEN_METHOD,
				      .il_offset = il_offset_at(code),
				      .assembly = assembly};
	if (!assembly) {
		rt_text_add(&out->name, "[unknown]");
		return;
	}
	rt_name_definition(&out->name, assembly, method.token, NULL);
	RT_CALL(assembly->import, GetScopeProps, NULL, 0, NULL, out->mvid);
}

void rt_describer_free(struct rt_describer *describer)
{
	for (struct rt_assembly *assembly; (assembly = describer->assemblies);) {
		describer->assemblies = assembly->next;
		rt_assembly_free(assembly);
	}
}
