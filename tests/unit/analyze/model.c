#include "unit/analyze/model.h"

#include "support/random.h"

enum {
	PROBE_TICKS = 3,
	UNTIMED_PROBE_TICKS = 1
};

struct generator {
	struct rt_test_random random;
	struct rt_script *script;
	rt_model_calls *calls;
	int top;
	int64_t raw, corrected;
	/* What untimed events have cost since the clock was last read. */
	uint64_t unread_ticks;
};

static uint64_t below(struct generator *generator, uint64_t limit)
{
	return rt_test_random_below(&generator->random, limit);
}

/* Moves the clocks on by a random time, of which `overhead` ticks are the tracer's. */
static uint64_t pass_time(struct generator *generator, uint64_t overhead)
{
	uint64_t own = below(generator, below(generator, 10) ? 40 : 2000);
	overhead += generator->unread_ticks;
	generator->unread_ticks = 0;
	generator->raw += (own + overhead) * RT_MODEL_NS_PER_TICK;
	generator->corrected += own * RT_MODEL_NS_PER_TICK;
	return own + overhead;
}

static uint64_t pass_unread_time(struct generator *generator)
{
	generator->unread_ticks += UNTIMED_PROBE_TICKS;
	return 0;
}

static void open_call(struct generator *generator, uint32_t callee, enum rt_frame_origin origin,
		      int64_t earlier)
{
	struct rt_model_call call = {
		.thread = generator->script->thread - 1,
		.callee = callee,
		.caller = generator->top,
		.origin = origin,
		.start = generator->raw,
		.corrected_start = generator->corrected,
		.earlier = earlier,
	};
	generator->top = generator->calls->count;
	RT_MUST(RT_VECTOR_PUSH(generator->calls, call));
}

static void close_call(struct generator *generator, enum rt_end end)
{
	struct rt_model_call *call = &generator->calls->items[generator->top];
	call->end = end;
	call->stop = generator->raw;
	call->corrected_stop = generator->corrected;
	generator->top = call->caller;
}

static void add_rare_op(struct generator *generator, uint32_t function)
{
	struct rt_script *script = generator->script;
	uint64_t probe = script->probe_ticks;
	uint64_t untimed_probe = script->untimed_probe_ticks;
	uint64_t callee = rt_script_callee(function, false);
	uint64_t some = below(generator, 500);
	switch (below(generator, 6)) {
	case 0:
		RT_SCRIPT_OP(script, RT_OP_STALL, pass_time(generator, some * probe), some * probe);
		break;
	case 1:
		RT_SCRIPT_OP(script, RT_OP_STRAY_LEAVE, pass_time(generator, probe), callee);
		break;
	case 2:
		RT_SCRIPT_OP(script, RT_OP_REOPEN, pass_time(generator, 0), callee,
			     RT_FRAME_RESUMED, some + 7 * probe + 2 * untimed_probe,
			     7 + 2 * untimed_probe, 2 * untimed_probe, 12345);
		open_call(generator, rt_callee(function, false), RT_FRAME_RESUMED,
			  some * RT_MODEL_NS_PER_TICK);
		break;
	case 3:
		RT_SCRIPT_OP(script, RT_OP_REOPEN, pass_time(generator, 0),
			     rt_script_callee(function - 1, false), RT_FRAME_INHERITED);
		open_call(generator, rt_callee(function - 1, false), RT_FRAME_INHERITED, 0);
		break;
	default:
		/* A switch of stacks, or an op of some later version. */
		RT_SCRIPT_OP(script, some % 2 ? RT_OP_SWITCH_STACK : RT_OP_ENTER - 1,
			     pass_time(generator, 0), some, 1);
	}
}

static void add_op(struct generator *generator)
{
	struct rt_script *script = generator->script;
	uint64_t probe = script->probe_ticks;
	uint32_t function = 1 + below(generator, RT_MODEL_FUNCTIONS);
	uint64_t kind = below(generator, 100);
	if (kind < 10) {
		add_rare_op(generator, function);
	} else if (kind < 53 || generator->top < 0) {
		bool inlined = below(generator, 5) == 0;
		bool untimed = script->untimed_probe_ticks && below(generator, 2);
		rt_script_op(script,
			     RT_OP_ENTER + rt_script_callee(function, inlined) +
				     (untimed ? RT_CALLEE_UNTIMED : 0),
			     untimed ? pass_unread_time(generator) : pass_time(generator, probe),
			     NULL, 0);
		open_call(generator, rt_callee(function, inlined), RT_FRAME_CALLED, 0);
		generator->calls->items[generator->top].untimed = untimed;
	} else if (kind < 60) {
		uint64_t reason = below(generator, RT_CLOSE_UNFINISHED + 1);
		RT_SCRIPT_OP(script, RT_OP_CLOSE, pass_time(generator, 0), reason);
		close_call(generator, (enum rt_end)reason);
	} else if (kind < 95 && generator->calls->items[generator->top].untimed) {
		rt_script_op(script, RT_OP_UNTIMED_LEAVE, pass_unread_time(generator), NULL, 0);
		close_call(generator, RT_END_RETURNED);
	} else {
		rt_script_leave(script, pass_time(generator, probe));
		close_call(generator, RT_END_RETURNED);
	}
}

const char *rt_model_generate(uint64_t seed, bool corrected, rt_model_calls *calls)
{
	RT_SCRIPT script = {.function_count = RT_MODEL_FUNCTIONS,
			    .ns_per_tick = RT_MODEL_NS_PER_TICK,
			    .probe_ticks = corrected ? PROBE_TICKS : 0,
			    .untimed_probe_ticks =
				    corrected && seed % 3 == 0 ? UNTIMED_PROBE_TICKS : 0};
	struct generator generator = {{seed}, &script, calls, .top = -1};
	rt_script_begin(&script);
	for (uint64_t threads = 1 + below(&generator, 3); threads--;) {
		generator.raw = generator.corrected = 0;
		for (uint64_t ops = 100 + below(&generator, 300); ops--;) {
			add_op(&generator);
			if (below(&generator, 4 + seed % 50) == 0)
				rt_script_end_block(&script);
		}
		if (generator.unread_ticks)
			RT_SCRIPT_OP(&script, RT_OP_STALL, pass_time(&generator, 0), 0);
		while (generator.top >= 0)
			close_call(&generator, RT_END_UNFINISHED);
		rt_script_next_thread(&script);
	}
	return rt_script_finish(&script);
}

const char *rt_model_name(uint32_t callee)
{
	static const char *const names[] = {
		"[unknown callers]", "f1", "f2", "f3", "f4", "f5", "f6"};
	return names[rt_callee_function(callee)];
}

static bool lists(const rt_texts *names, const char *name)
{
	RT_VECTOR_EACH (each, names) {
		if (!strcmp(*each, name))
			return true;
	}
	return false;
}

/* False if no part of the call is in the time range. */
static bool clip(struct rt_model_call *call, const struct rt_filter *filter)
{
	int64_t from = filter->from_ns;
	int64_t until = filter->until_ns ?: INT64_MAX;
	if (call->stop < from || call->start >= until)
		return false;
	if (call->start < from) {
		call->start = call->corrected_start = from;
		call->origin = RT_FRAME_INHERITED;
	}
	if (call->stop >= until) {
		call->stop = call->corrected_stop = until;
		call->end = RT_END_UNFINISHED;
	}
	return true;
}

static bool is_left(const struct rt_model_call *call, const struct rt_filter *filter)
{
	const char *name = rt_model_name(call->callee);
	return (!filter->only.count || lists(&filter->only, name)) && !lists(&filter->skip, name) &&
	       (!filter->within || call->depth || !strcmp(filter->within, name)) &&
	       (!filter->tids.count || filter->tids.items[0] == 101 + call->thread) &&
	       (!filter->depth || call->depth < filter->depth) &&
	       (!filter->no_inlined || !rt_callee_inlined(call->callee)) &&
	       (!filter->longer_than_ns ||
		(!call->untimed && call->stop - call->start > (int64_t)filter->longer_than_ns));
}

void rt_model_filter(rt_model_calls *calls, const struct rt_filter *filter)
{
	/* For each call: its new place, or else that of its nearest caller that is left. */
	RT_CLEANUP(rt_free) int *places = calloc(calls->count + 1, sizeof(int));
	size_t count = 0;
	for (size_t i = 0; i < calls->count; i++) {
		struct rt_model_call call = calls->items[i];
		places[i] = call.caller = call.caller < 0 ? -1 : places[call.caller];
		call.depth = call.caller < 0 ? 0 : calls->items[call.caller].depth + 1;
		if (clip(&call, filter) && is_left(&call, filter)) {
			places[i] = count;
			calls->items[count++] = call;
		}
	}
	calls->count = count;
	RT_VECTOR_EACH (call, calls)
		call->corrected_stop = call->untimed ? call->corrected_start : call->corrected_stop;
	while (count--) {
		const struct rt_model_call *call = &calls->items[count];
		if (call->caller >= 0 && calls->items[call->caller].untimed)
			calls->items[call->caller].corrected_stop +=
				call->corrected_stop - call->corrected_start;
	}
}
