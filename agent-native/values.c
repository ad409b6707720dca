#include "agent-native/values.h"

#include "agent-native/peeking.h"
#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/settings.h"

_Static_assert(RT_MODE_VALUES == 4 && RT_SITE_SHIFT == 8, "as arch/x86_64_cyg.S has them");

static void note_stall(uint64_t began)
{
	rt_record_note(RT_NOTE_STALL, rt_now() - began);
}

void rt_put_text(uint32_t site, uint32_t head, const void *bytes)
{
	/* Volatile, or this would become a call of memcpy, which may be the program's. */
	const volatile uint8_t *text = bytes;
	const uint32_t size = head / RT_TEXT_STATES;
	uint32_t lanes[RT_NOTE_LANES] = {head};
	for (uint32_t at = 0, lane = 1;; lane = 0) {
		for (; lane < RT_NOTE_LANES; lane++) {
			lanes[lane] = 0;
			for (uint32_t i = 0; i < RT_LANE_BYTES && at < size; i++)
				lanes[lane] |= (uint32_t)text[at++] << (8 * i);
		}
		rt_put_lanes(lanes[0] | (uint64_t)lanes[1] << 32,
			     rt_value_word(false, site, lanes[2]));
		if (at == size)
			return;
	}
}

static __attribute__((noinline)) void put_texts(const struct rt_value_plan *plan, uint32_t site,
						const uintptr_t bases[static RT_LANE_BASES])
{
	const uint64_t began = rt_now();
	char text[RT_MAX_TEXT_UNITS + 1];
	for (uint32_t i = 0; i < plan->texts; i++) {
		uintptr_t address = rt_read_two_lanes(&plan->lanes[plan->text_lanes[i]], bases);
		rt_put_text(site, rt_peek_text(address, text), text);
	}
	note_stall(began);
}

struct question {
	const struct rt_hook *hook;
	uint64_t began;
	uint32_t site_bits;
};

static void ask_for_plan(void *context)
{
	struct question *question = context;
	if (!rt_process_start() || !rt_settings.takes_values)
		return;
	question->began = question->began ?: rt_now();
	rt_process_lock();
	question->site_bits = rt_site_define(question->hook);
	rt_process_unlock();
	rt_plan_await(question->site_bits >> RT_SITE_SHIFT);
}

static __attribute__((noinline, cold)) uint32_t define_and_await(const struct rt_hook *hook)
{
	/* The first event of all comes before we know which clock to read. */
	struct question question = {hook, rt_phase() == RT_RECORDING ? rt_now() : 0, RT_MODE_OFF};
	rt_section_run(ask_for_plan, &question);
	if (question.began)
		note_stall(question.began);
	return question.site_bits;
}

/* Gives RT_SITE_OVER_LIMIT, which has no plan, for a site that is off. */
static uint32_t answered_site(const struct rt_hook *hook)
{
	const struct rt_ring_entry *entry = rt_phase() == RT_RECORDING ? rt_site_find(hook) : NULL;
	const struct rt_plan_desk *desk = rt_plan_desk(&rt_agent.ring);
	uint32_t site_bits =
		entry ? atomic_load_explicit(&entry->site_and_mode, memory_order_relaxed) : 0;
	if (!entry || (rt_plan_word(site_bits >> RT_SITE_SHIFT) == RT_PLAN_ASKED &&
		       desk->given_up != desk->answered + 1))
		site_bits = define_and_await(hook);
	return (uint8_t)site_bits == RT_MODE_OFF ? RT_SITE_OVER_LIMIT : site_bits >> RT_SITE_SHIFT;
}

void rt_record_values(const struct rt_hook *hook, const uintptr_t bases[static RT_LANE_BASES])
{
	if ((rt_phase() == RT_UNSTARTED && !rt_libc_is_ready()) ||
	    rt_local.activity != RT_IN_PROGRAM)
		return;
	uint32_t site = answered_site(hook);
	/* A classic leave has one site for the whole function, whose plan knows nothing. */
	if (site && hook->kind == RT_SITE_CYG_LEAVE && bases[RT_BASE_REGISTERS] && rt_plan_of(site))
		site = answered_site(&(struct rt_hook){.kind = RT_SITE_CYG_RESULT,
						       .function = hook->function,
						       .address = hook->return_address});
	const struct rt_value_plan *plan = site ? rt_plan_of(site) : NULL;
	if (!plan)
		return;
	rt_follow_plan(plan, site, bases);
	if (plan->texts)
		put_texts(plan, site, bases);
}

static __attribute__((noinline)) void
record_classic_slowly(enum rt_site_kind kind, uintptr_t function, uintptr_t address,
		      uintptr_t stack, uintptr_t frame_pointer, const uint64_t *registers)
{
	const struct rt_hook hook = rt_native_hook(kind, function, address, stack, frame_pointer);
	if (rt_may_take_values())
		rt_record_values(&hook, (const uintptr_t[RT_LANE_BASES]){stack, frame_pointer,
									 (uintptr_t)registers});
	rt_record_hook(kind, function, address, stack, frame_pointer);
}

/* RT_SITE_OVER_LIMIT unless the site is in RT_MODE_VALUES. */
static inline __attribute__((always_inline)) uint32_t valued_site(enum rt_site_kind kind,
								  uintptr_t function,
								  uintptr_t address)
{
	const struct rt_ring_entry *entry = rt_site_find(
		&(struct rt_hook){.kind = kind, .function = function, .address = address});
	uint32_t site_bits =
		entry ? atomic_load_explicit(&entry->site_and_mode, memory_order_relaxed) : 0;
	return (uint8_t)site_bits == RT_MODE_VALUES ? site_bits >> RT_SITE_SHIFT
						    : RT_SITE_OVER_LIMIT;
}

enum {
	REGISTER_COUNT = sizeof((uint8_t[])RT_CLASSIC_REGISTERS),
	/* Its place in RT_CLASSIC_REGISTERS. */
	FRAME_POINTER = 4,
};

static inline __attribute__((always_inline)) bool try_classic(enum rt_site_kind kind,
							      uintptr_t function, uint32_t site,
							      uint32_t planned,
							      const uint64_t *registers)
{
	const struct rt_value_plan *plan = planned ? rt_plan_of(planned) : NULL;
	if (RT_UNLIKELY(!plan || plan->texts || !rt_local.active))
		return false;
	const uintptr_t stack = (uintptr_t)(registers + REGISTER_COUNT + 1);
	const uintptr_t bases[RT_LANE_BASES] = {stack, registers[FRAME_POINTER],
						(uintptr_t)registers};
	rt_follow_plan(plan, planned, bases);
	if (RT_UNLIKELY(!rt_try_record(kind, RT_MODE_TIMED, site << RT_SITE_SHIFT, stack)))
		rt_record_hook(kind, function, registers[REGISTER_COUNT], stack,
			       registers[FRAME_POINTER]);
	return true;
}

bool rt_try_valued_enter(uintptr_t function, uint32_t site, const uint64_t *registers)
{
	return try_classic(RT_SITE_CYG_ENTER, function, site, site, registers);
}

bool rt_try_valued_leave(uintptr_t function, uint32_t site, const uint64_t *registers)
{
	const uint32_t planned =
		valued_site(RT_SITE_CYG_RESULT, function, registers[REGISTER_COUNT]);
	return try_classic(RT_SITE_CYG_LEAVE, function, site, planned, registers);
}

void rt_record_classic_hook(enum rt_site_kind kind, uintptr_t function, uintptr_t address,
			    uintptr_t stack, uintptr_t frame_pointer, const uint64_t *registers)
{
	/* Unless the function has jumped to its leave hook, and so is gone. */
	const bool has_frame = (uintptr_t)(registers + REGISTER_COUNT + 1) == stack;
	const bool enters = kind == RT_SITE_CYG_ENTER;
	/* The assembly looks only at a site's first entry in the index. */
	const uint32_t site =
		has_frame && atomic_load_explicit(&rt_agent.fast_index, memory_order_acquire)
			? valued_site(kind, function, enters ? address : 0)
			: RT_SITE_OVER_LIMIT;
	if (site && (enters ? rt_try_valued_enter : rt_try_valued_leave)(function, site, registers))
		return;
	record_classic_slowly(kind, function, address, stack, frame_pointer,
			      has_frame ? registers : NULL);
}
