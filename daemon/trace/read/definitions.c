#include "trace/read/definitions.h"

#include <string.h>

static ProtobufCBinaryData bytes_of(const char *string)
{
	return (ProtobufCBinaryData){strlen(string), (uint8_t *)string};
}

struct rt_error *rt_define_text(struct rt_trace *trace, ProtobufCBinaryData bytes,
				const char **text)
{
	size_t size = bytes.len ? strnlen((const char *)bytes.data, bytes.len) : 0;
	uint32_t number;
	RT_TRY(rt_intern(&trace->strings, bytes.data, size, &number));
	*text = trace->strings.copies.items[number].bytes;
	return NULL;
}

struct rt_error *rt_define_string(struct rt_trace *trace, const char *string, const char **text)
{
	return rt_define_text(trace, bytes_of(string), text);
}

struct rt_error *rt_define_texts(struct rt_trace *trace, const ProtobufCBinaryData *list,
				 size_t count, rt_texts *texts)
{
	RT_TRY(RT_VECTOR_RESERVE(texts, count));
	for (texts->count = 0; texts->count < count; texts->count++)
		RT_TRY(rt_define_text(trace, list[texts->count], &texts->items[texts->count]));
	return NULL;
}

struct rt_error *rt_define_notice(struct rt_loader *loader, const char *notice)
{
	const char *text;
	RT_TRY(rt_define_string(loader->trace, notice, &text));
	uint64_t *times = rt_map_at(&loader->noticed, (uintptr_t)text);
	if (!times)
		return rt_error_no_memory();
	return (*times)++ ? NULL : RT_VECTOR_PUSH(&loader->trace->notices, text);
}

static struct rt_error *find_module(struct rt_loader *loader, const Rt__Module *message,
				    uint32_t *place)
{
	struct rt_trace *trace = loader->trace;
	RT_TRY(rt_intern(&loader->module_keys, message->path.data, message->path.len, place));
	if (*place < trace->modules.count)
		return NULL;
	struct rt_trace_module module = {.runtime = message->runtime};
	for (size_t i = 0; i < message->build_id.len; i++)
		module.build = rt_map_mix(module.build, message->build_id.data[i]);
	RT_TRY(rt_define_text(trace, message->path, &module.path));
	RT_TRY(rt_define_string(trace, basename(module.path), &module.name));
	return RT_VECTOR_PUSH(&trace->modules, module);
}

static struct rt_error *find_function(struct rt_loader *loader, const Rt__Function *message,
				      uint32_t module, uint32_t *place)
{
	struct rt_trace *trace = loader->trace;
	struct rt_trace_function function = {
		.line = message->line, .module = module, .async_kind = message->async_kind};
	RT_TRY(rt_define_text(trace, message->name, &function.name));
	const uint64_t key[] = {module, message->address, (uintptr_t)function.name};
	RT_TRY(rt_intern(&loader->function_keys, key, sizeof(key), place));
	if (*place < trace->functions.count)
		return NULL;
	RT_TRY(rt_define_text(trace, message->signature, &function.signature));
	RT_TRY(rt_define_text(trace, message->file, &function.file));

	uint64_t *first = rt_map_at(&loader->namesakes, (uintptr_t)function.name);
	if (!first)
		return rt_error_no_memory();
	if (*first)
		function.has_namesakes = trace->functions.items[*first].has_namesakes = true;
	else
		*first = *place;
	function.first_namesake = (uint32_t)*first;
	return RT_VECTOR_PUSH(&trace->functions, function);
}

struct rt_error *rt_define_placeholders(struct rt_loader *loader)
{
	uint32_t place;
	RT_TRY(find_module(loader, &(Rt__Module){.path = {0}}, &place));
	return find_function(loader, &(Rt__Function){.name = bytes_of("[unknown callers]")}, 0,
			     &place);
}

struct rt_error *rt_define_module(struct rt_loader *loader, struct rt_trace_process *process,
				  const Rt__Module *message)
{
	if (message->id < process->modules.count)
		return NULL;
	if (message->id > process->modules.count)
		return rt_error_damaged();
	uint32_t place;
	RT_TRY(find_module(loader, message, &place));
	return RT_VECTOR_PUSH(&process->modules, place);
}

struct rt_error *rt_define_function(struct rt_loader *loader, struct rt_trace_process *process,
				    const Rt__Function *message)
{
	if (message->id < process->functions.count)
		return NULL;
	if (message->id > process->functions.count || message->id > RT_MAX_FUNCTIONS ||
	    message->module >= process->modules.count)
		return rt_error_damaged();
	uint32_t place;
	RT_TRY(find_function(loader, message, process->modules.items[message->module], &place));
	return RT_VECTOR_PUSH(&process->functions, place);
}

struct rt_error *rt_define_label(struct rt_loader *loader, struct rt_trace_process *process,
				 const Rt__Label *message)
{
	if (message->id < process->labels.count)
		return NULL;
	if (message->id > process->labels.count)
		return rt_error_damaged();
	const char *text;
	RT_TRY(rt_define_text(loader->trace, message->text, &text));
	return RT_VECTOR_PUSH(&process->labels, text);
}

struct rt_error *rt_define_frame(struct rt_loader *loader, struct rt_trace_process *process,
				 const Rt__Frame *message)
{
	if (message->id <= process->frames.count)
		return NULL;
	if (message->id > process->frames.count + 1)
		return rt_error_damaged();
	struct rt_trace *trace = loader->trace;
	struct rt_stack_frame frame;
	/* Its padding is a part of the key. */
	memset(&frame, 0, sizeof(frame));
	RT_TRY(rt_define_text(trace, message->name, &frame.name));
	RT_TRY(rt_define_text(trace, message->module, &frame.module));
	RT_TRY(rt_define_text(trace, message->file, &frame.file));
	frame.line = message->line;
	/* Two calls on one line are one call site. */
	frame.il_offset = frame.line ? RT_NO_IL_OFFSET : message->il_place - 1;
	frame.is_managed = message->runtime == RT__RUNTIME__RUNTIME_CLR;
	frame.is_inlined = message->inlined;
	uint32_t place;
	RT_TRY(rt_intern(&loader->frame_keys, &frame, sizeof(frame), &place));
	if (place == trace->frames.count)
		RT_TRY(RT_VECTOR_PUSH(&trace->frames, frame));
	return RT_VECTOR_PUSH(&process->frames, place);
}

struct rt_error *rt_define_stack(struct rt_trace_process *process, const Rt__Stack *message)
{
	if (message->id <= process->stacks.count)
		return NULL;
	if (message->id > process->stacks.count + 1 || message->outer >= message->id ||
	    message->frame > process->frames.count ||
	    message->function >= process->functions.count ||
	    !message->frame == !message->function ||
	    (message->outer && process->stacks.items[message->outer - 1].frame == RT_NONE))
		return rt_error_damaged();
	const struct rt_trace_stack stack = {
		.outer = message->outer,
		.frame = message->frame ? process->frames.items[message->frame - 1] : RT_NONE,
		.function =
			message->function ? process->functions.items[message->function] : RT_NONE,
	};
	return RT_VECTOR_PUSH(&process->stacks, stack);
}

struct rt_error *rt_define_skipped(struct rt_loader *loader, const Rt__Skipped *message)
{
	struct rt_trace *trace = loader->trace;
	struct rt_trace_skipped skipped;
	RT_TRY(rt_define_text(trace, message->name, &skipped.name));
	RT_TRY(rt_define_text(trace, message->reason, &skipped.reason));
	uint32_t place;
	RT_TRY(rt_intern(&loader->skipped_keys, &skipped, sizeof(skipped), &place));
	return place < trace->skipped.count ? NULL : RT_VECTOR_PUSH(&trace->skipped, skipped);
}

struct rt_error *rt_define_muted(struct rt_loader *loader, const struct rt_trace_process *process,
				 const Rt__Muted *message)
{
	struct rt_trace *trace = loader->trace;
	if (!message->function || message->function >= process->functions.count)
		return rt_error_damaged();
	const struct rt_trace_muted muted = {
		.process = (uint32_t)(process - trace->processes.items),
		.function = process->functions.items[message->function],
		.ticks = message->ticks,
	};
	uint32_t place;
	RT_TRY(rt_intern(&loader->muted_keys, &muted, offsetof(struct rt_trace_muted, ticks),
			 &place));
	return place < trace->muted.count ? NULL : RT_VECTOR_PUSH(&trace->muted, muted);
}

struct rt_error *rt_define_process(struct rt_trace *trace, const Rt__Process *message,
				   struct rt_trace_process *out)
{
	*out = (struct rt_trace_process){
		.id = message->id,
		.parent_id = message->parent_id,
		.pid = message->pid,
		.parent_pid = message->parent_pid,
		.first_thread = trace->threads.count,
		.start_ticks = message->start_ticks,
		.cycle_counter = message->cycle_counter,
		.is_fast = message->is_fast,
		.is_summary = message->is_summary,
		.ns_per_tick = 1,
	};
	RT_TRY(RT_VECTOR_PUSH(&out->modules, 0));
	RT_TRY(RT_VECTOR_PUSH(&out->functions, 0));
	RT_TRY(RT_VECTOR_PUSH(&out->labels, ""));
	RT_TRY(rt_define_text(trace, message->executable, &out->executable));
	return rt_define_texts(trace, message->arguments, message->n_arguments, &out->arguments);
}

/* Far above any real probe. It keeps infinities out of the sums. */
static const double max_probe_ticks = 1e9;

bool rt_is_probe_cost(double ticks)
{
	return ticks >= 0 && ticks <= max_probe_ticks;
}

struct rt_error *rt_define_probe_cost(struct rt_trace_process *process,
				      const Rt__ProbeCost *message)
{
	if (!rt_is_probe_cost(message->ticks) || !rt_is_probe_cost(message->error_ticks) ||
	    !rt_is_probe_cost(message->untimed_ticks) ||
	    !rt_is_probe_cost(message->untimed_error_ticks))
		return rt_error_damaged();
	process->probe_ticks = message->ticks;
	process->probe_error_ticks = message->error_ticks;
	process->untimed_probe_ticks = message->untimed_ticks;
	process->untimed_probe_error_ticks = message->untimed_error_ticks;
	return NULL;
}
