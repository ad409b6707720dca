#include "agent-clr/rewrite/async_shape.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/il/opcodes.h"
#include "agent-clr/runtime.h"

#define NAMESPACE "System.Runtime.CompilerServices."

enum {
	/* The probes read a builder's private field, so a runtime must be known to have it. */
	NEWEST_KNOWN_VERSION = 10,
};

static const struct builder {
	const char *name;
	uint32_t box_offset;
} builders[] = {
	{NAMESPACE "AsyncTaskMethodBuilder", 0},
	{NAMESPACE "AsyncValueTaskMethodBuilder", 0},
	{NAMESPACE "PoolingAsyncValueTaskMethodBuilder", 0},
	{NAMESPACE "AsyncIteratorMethodBuilder", 0},
	/* After its synchronization context. */
	{NAMESPACE "AsyncVoidMethodBuilder", sizeof(void *)},
};

/* They stand between an await and the call that it is for. */
static const char *const adapters[] = {"ConfigureAwait", "AsTask", "WaitAsync", "Unwrap"};

struct scan {
	struct rt_import *import;
	const struct rt_il_body *body;
	struct rt_async_shape shape;
	const struct builder *builder;
	/* The latest call of a method named GetAwaiter, or 0. */
	uint32_t get_awaiter;
};

static bool is_call(const struct rt_il_instruction *instruction)
{
	return instruction->opcode == RT_IL_CALL || instruction->opcode == RT_IL_CALLVIRT;
}

/* The token of the first such instruction's field that has either name; or 0. */
static uint32_t find_field(const struct scan *scan, uint16_t opcode, const char *csharp_name,
			   const char *basic_name)
{
	for (uint32_t i = 0; i < scan->body->instruction_count; i++) {
		const struct rt_il_instruction *instruction = &scan->body->instructions[i];
		if (instruction->opcode != opcode)
			continue;
		struct rt_text name;
		rt_text_cut(&name, 0);
		rt_metadata_member(scan->import, (uint32_t)instruction->operand, &name);
		if (!strcmp(name.bytes, csharp_name) ||
		    (basic_name && !strcmp(name.bytes, basic_name)))
			return (uint32_t)instruction->operand;
	}
	return 0;
}

/* A type that the assembly defines under such a name is the runtime's only in its core library. */
static const struct builder *builder_named(struct rt_import *import, uint32_t type)
{
	uint32_t object;
	if ((type & ~RT_TOKEN_ROW) == RT_TOKEN_TYPE_DEF &&
	    RT_CALL(import, FindTypeDefByName, u"System.Object", 0, &object) != RT_S_OK)
		return NULL;
	struct rt_text name;
	rt_text_cut(&name, 0);
	rt_metadata_add_type_name(import, type, &name);
	rt_text_cut(&name, strcspn(name.bytes, "`"));
	for (size_t i = 0; i < sizeof(builders) / sizeof(*builders); i++) {
		if (strcmp(name.bytes, builders[i].name) == 0)
			return &builders[i];
	}
	return NULL;
}

static bool is_adapter(const char *method)
{
	for (size_t i = 0; i < sizeof(adapters) / sizeof(*adapters); i++) {
		if (strcmp(method, adapters[i]) == 0)
			return true;
	}
	return false;
}

/* The last call before the one at `index` in the same statement, or 0. */
static uint32_t call_before(const struct scan *scan, uint32_t index)
{
	while (index--) {
		const struct rt_il_instruction *instruction = &scan->body->instructions[index];
		if (is_call(instruction))
			return index;
		if (instruction->opcode == RT_IL_NOP || instruction->opcode == RT_IL_STFLD ||
		    instruction->opcode == RT_IL_POP || instruction->opcode == RT_IL_LDFLD ||
		    instruction->opcode == RT_IL_LDFLDA ||
		    rt_il_form_of(instruction->opcode).traits)
			break;
	}
	return 0;
}

/* Whether the instructions between two calls only hand the first's result to the second. */
static bool passes_result(const struct scan *scan, uint32_t first, uint32_t second)
{
	const struct rt_il_instruction *next = &scan->body->instructions[first + 1];
	bool stores = next->opcode == RT_IL_STLOC || next->opcode == RT_IL_STLOC_S ||
		      (next->opcode >= RT_IL_STLOC_0 && next->opcode < RT_IL_STLOC_0 + 4);
	return stores ? next[1].opcode == RT_IL_LDLOCA_S : second - first <= 2;
}

/* "Task.Delay", or NULL if what is awaited is not the result of a call. */
static char *name_awaited(const struct scan *scan)
{
	struct rt_text method, name;
	uint32_t type = 0, index = scan->get_awaiter;
	do {
		uint32_t call = call_before(scan, index);
		if (!call || !passes_result(scan, call, index))
			return NULL;
		index = call;
		rt_text_cut(&method, 0);
		type = rt_metadata_member(
			scan->import, (uint32_t)scan->body->instructions[call].operand, &method);
	} while (is_adapter(method.bytes));

	rt_text_cut(&name, 0);
	const char *local = strstr(method.bytes, ">g__");
	if (local) {
		local += strlen(">g__");
		rt_text_add_part(&name, local, strcspn(local, "|"));
		return rt_text_take(&name, 0);
	}
	rt_metadata_add_type_name(scan->import, type, &name);
	rt_text_cut(&name, strcspn(name.bytes, "`"));
	const char *dot = strrchr(name.bytes, '.');
	size_t start = dot ? dot + 1 - name.bytes : 0;
	rt_text_add(&name, ".");
	rt_text_add(&name, method.bytes);
	return rt_text_take(&name, start);
}

static void add_step(struct scan *scan, uint32_t index, enum rt_async_step_kind kind)
{
	struct rt_async_shape *shape = &scan->shape;
	if (kind == RT_STEP_AWAIT && shape->await_count < RT_ASYNC_MOST_AWAITS) {
		bool is_last = shape->await_count == RT_ASYNC_MOST_AWAITS - 1;
		shape->awaits[shape->await_count++] =
			is_last ? (struct rt_managed_await){UINT32_MAX, NULL}
				: (struct rt_managed_await){
					  scan->body->instructions[scan->get_awaiter].origin,
					  name_awaited(scan)};
	}
	shape->steps[shape->step_count++] =
		(struct rt_async_step){index, kind, shape->await_count - 1};
	shape->role = RT_ASYNC_MACHINE;
}

/* The call at `index` is made on the builder, or on an async iterator's promise. */
static void take_call(struct scan *scan, uint32_t index, const char *method, uint32_t type)
{
	scan->builder = scan->builder ?: builder_named(scan->import, type);
	if (strcmp(method, "Start") == 0 || strcmp(method, "MoveNext") == 0)
		scan->shape.role = RT_ASYNC_STARTER;
	else if (rt_starts_with(method, "Await"))
		add_step(scan, index, RT_STEP_AWAIT);
	else if (strcmp(method, "SetResult") == 0)
		add_step(scan, index, RT_STEP_RETURN);
	else if (strcmp(method, "SetException") == 0)
		add_step(scan, index, RT_STEP_THROW);
}

static void scan_calls(struct scan *scan)
{
	const uint32_t promise_field =
		find_field(scan, RT_IL_LDFLDA, "<>v__promiseOfValueOrEnd", NULL);
	bool is_on_builder = false;
	for (uint32_t i = 0; i < scan->body->instruction_count; i++) {
		const struct rt_il_instruction *instruction = &scan->body->instructions[i];
		is_on_builder |= instruction->opcode == RT_IL_LDFLDA &&
				 (instruction->operand == scan->shape.builder_field ||
				  instruction->operand == promise_field);
		if (!is_call(instruction))
			continue;
		struct rt_text method;
		rt_text_cut(&method, 0);
		uint32_t type =
			rt_metadata_member(scan->import, (uint32_t)instruction->operand, &method);
		if (is_on_builder)
			take_call(scan, i, method.bytes, type);
		else if (strcmp(method.bytes, "GetAwaiter") == 0)
			scan->get_awaiter = i;
		is_on_builder = false;
	}
}

struct rt_async_shape rt_async_shape_of(struct rt_import *import, const struct rt_il_body *body)
{
	struct scan scan = {import, body, .builder = NULL};
	struct rt_async_shape *shape = &scan.shape;
	shape->builder_field = find_field(&scan, RT_IL_LDFLDA, "<>t__builder", "$Builder");
	if (!shape->builder_field || rt_runtime_version > NEWEST_KNOWN_VERSION)
		return (struct rt_async_shape){0};
	shape->steps = calloc(body->instruction_count, sizeof(*shape->steps));
	shape->awaits =
		calloc(MIN(body->instruction_count, RT_ASYNC_MOST_AWAITS), sizeof(*shape->awaits));
	if (shape->steps && shape->awaits)
		scan_calls(&scan);
	shape->state_field = find_field(&scan, RT_IL_LDFLD, "<>1__state", "$State");
	/* An optimized machine with no await never reads its state. */
	if (!scan.builder || (shape->await_count && !shape->state_field)) {
		rt_async_shape_free(shape);
		return (struct rt_async_shape){0};
	}
	struct rt_text field;
	rt_text_cut(&field, 0);
	shape->machine_type = rt_metadata_member(import, shape->builder_field, &field);
	shape->is_class = rt_metadata_is_class(import, shape->machine_type);
	shape->box_offset = scan.builder->box_offset;
	return *shape;
}

void rt_async_shape_free(struct rt_async_shape *shape)
{
	for (uint32_t i = 0; i < shape->await_count; i++)
		free(shape->awaits[i].callee);
	free(shape->awaits);
	free(shape->steps);
}
