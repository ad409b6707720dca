#include "trace/read/jit.h"

#include <string.h>

#include "trace/read/definitions.h"
#include "trace/read/frame_reader.h"

enum {
	DECISION_WORDS = 4,
	LINE_WORDS = 3
};

/* One message on its way in. */
struct loading {
	struct rt_trace *trace;
	struct rt_jit *jit;
	uint32_t process;
	const rt_texts *texts;
	/* From the message's methods to the whole's. */
	RT_VECTOR(uint32_t) places;
};

static void end_loading(struct loading *loading)
{
	rt_vector_free(&loading->places);
}

static struct rt_error *add_method(struct loading *loading, const Rt__JitMethod *stored)
{
	struct rt_jit *jit = loading->jit;
	size_t size = stored->name.len + stored->parameters.len;
	RT_CLEANUP(rt_free) char *signature = malloc(size + 1);
	if (!signature)
		return rt_error_no_memory();
	if (stored->name.len)
		memcpy(signature, stored->name.data, stored->name.len);
	if (stored->parameters.len)
		memcpy(signature + stored->name.len, stored->parameters.data,
		       stored->parameters.len);
	uint32_t place;
	RT_TRY(rt_intern(&jit->signatures, signature, size, &place));
	RT_TRY(RT_VECTOR_PUSH(&loading->places, place));
	if (place < jit->methods.count)
		return NULL;
	struct rt_jit_method method = {
		.signature = jit->signatures.copies.items[place].bytes,
		.last_version = RT_NONE,
		.last_use = RT_NONE,
	};
	RT_TRY(rt_define_text(loading->trace, stored->name, &method.name));
	return RT_VECTOR_PUSH(&jit->methods, method);
}

/* Whether each `stride`th word from `first` is below `limit`. */
static bool are_below(const uint32_t *words, size_t count, size_t first, size_t stride,
		      size_t limit)
{
	for (size_t i = first; i < count; i += stride) {
		if (words[i] >= limit)
			return false;
	}
	return count % stride == 0;
}

static bool is_sound(const struct loading *loading, const Rt__Compilation *stored)
{
	size_t methods = loading->places.count, texts = loading->texts->count;
	return stored->method < methods &&
	       are_below(stored->decisions, stored->n_decisions, 0, DECISION_WORDS, methods) &&
	       are_below(stored->decisions, stored->n_decisions, 1, DECISION_WORDS, methods) &&
	       are_below(stored->decisions, stored->n_decisions, 2, DECISION_WORDS, texts) &&
	       are_below(stored->lines, stored->n_lines, 1, LINE_WORDS, texts) &&
	       are_below(stored->target_names, stored->n_target_names, 0, 1, texts) &&
	       stored->n_target_names == stored->n_target_addresses;
}

static struct rt_error *add_decision(struct loading *loading, const uint32_t words[DECISION_WORDS])
{
	struct rt_jit *jit = loading->jit;
	struct rt_jit_decision decision = {
		.version = jit->versions.count,
		.inliner = loading->places.items[words[0]],
		.inlinee = loading->places.items[words[1]],
		.reason = loading->texts->items[words[2]],
		.times = 1,
	};
	struct rt_jit_method *inlinee = &jit->methods.items[decision.inlinee];
	if (words[3] && !inlinee->barred_for && strcmp(decision.reason, RT_JIT_MARKED_REASON) != 0)
		inlinee->barred_for = decision.reason;
	decision.earlier_use = inlinee->last_use;
	for (uint32_t use = inlinee->last_use;
	     use != RT_NONE && jit->decisions.items[use].version == decision.version;) {
		struct rt_jit_decision *earlier = &jit->decisions.items[use];
		if (earlier->inliner == decision.inliner && earlier->reason == decision.reason) {
			earlier->times++;
			return NULL;
		}
		use = earlier->earlier_use;
	}
	inlinee->last_use = jit->decisions.count;
	return RT_VECTOR_PUSH(&jit->decisions, decision);
}

static struct rt_error *add_version(struct loading *loading, const Rt__Compilation *stored)
{
	struct rt_jit *jit = loading->jit;
	if (!is_sound(loading, stored)) {
		jit->lost_compilations++;
		return NULL;
	}
	struct rt_jit_version version = {
		.process = loading->process,
		.method = loading->places.items[stored->method],
		.stored = stored,
		.texts = loading->texts->items,
		.first_decision = jit->decisions.count,
	};
	version.name = jit->methods.items[version.method].name;
	if (stored->instantiation.len)
		RT_TRY(rt_define_text(loading->trace, stored->instantiation, &version.name));
	for (size_t i = 0; i < stored->n_decisions; i += DECISION_WORDS)
		RT_TRY(add_decision(loading, &stored->decisions[i]));
	version.decision_count = jit->decisions.count - version.first_decision;
	jit->methods.items[version.method].last_version = jit->versions.count;
	jit->methods.items[version.method].has_probes |= stored->has_probes;
	uint64_t *place =
		rt_map_at(&jit->by_address, rt_jit_code_key(loading->process, stored->address));
	if (!place)
		return rt_error_no_memory();
	*place = jit->versions.count;
	return RT_VECTOR_PUSH(&jit->versions, version);
}

static struct rt_error *add_part(struct rt_trace *trace, const struct rt_trace_jit_part *part,
				 struct rt_jit *jit)
{
	RT_TRY(RT_VECTOR_PUSH(&jit->messages, (struct rt_jit_message){0}));
	struct rt_jit_message *kept = &jit->messages.items[jit->messages.count - 1];
	RT_CLEANUP(rt_frame_reader_close) struct rt_frame_reader reader = {0};
	RT_TRY(rt_frame_reader_open(&reader, trace->files.items[part->file].path));
	struct rt_frame_header header;
	RT_TRY(rt_read_frame_header(&reader, part->offset, &header));
	RT_TRY(rt_read_message(&reader, part->offset, &header, &rt__jit__descriptor,
			       &kept->unpacked));

	const Rt__Jit *message = (const Rt__Jit *)kept->unpacked;
	jit->lost_compilations += message->lost_compilations;
	RT_TRY(rt_define_texts(trace, message->texts, message->n_texts, &kept->texts));
	RT_CLEANUP(end_loading)
	struct loading loading = {trace, jit, part->process, .texts = &kept->texts};
	for (size_t i = 0; i < message->n_methods; i++)
		RT_TRY(add_method(&loading, message->methods[i]));
	for (size_t i = 0; i < message->n_compilations; i++)
		RT_TRY(add_version(&loading, message->compilations[i]));
	return NULL;
}

struct rt_error *rt_jit_load(struct rt_trace *trace, struct rt_jit *jit)
{
	if (!trace->jit_parts.count)
		return rt_error_new("%s holds nothing of what a JIT did; make a trace of a .NET "
				    "program with 'ringtrace record --jit -- COMMAND' or "
				    "'ringtrace attach --jit PID'",
				    trace->path);
	RT_VECTOR_EACH (part, &trace->jit_parts) {
		struct rt_error *err = add_part(trace, part, jit);
		if (err)
			return rt_error_wrap(err, "cannot read what the JIT did from %s",
					     trace->files.items[part->file].path);
	}
	return NULL;
}

void rt_jit_free(struct rt_jit *jit)
{
	RT_VECTOR_EACH (message, &jit->messages) {
		rt_message_free_at(&message->unpacked);
		rt_vector_free(&message->texts);
	}
	rt_vector_free(&jit->messages);
	rt_vector_free(&jit->methods);
	rt_vector_free(&jit->versions);
	rt_vector_free(&jit->decisions);
	rt_map_free(&jit->by_address);
	rt_intern_pool_free(&jit->signatures);
}
