/*
 * The rest of arch/x86_64_penter.S, which has saved the general registers and no others.
 */
#include "agent-native/jumps.h"
#include "agent-native/section.h"
#include "agent-native/tail_calls.h"
#include "agent-native/values.h"

_Static_assert(offsetof(struct rt_agent, fast_index) == 0 &&
		       offsetof(struct rt_agent, place_mask) == 8 &&
		       offsetof(struct rt_agent, blocks) == 16 &&
		       offsetof(struct rt_local, active) == 0 &&
		       offsetof(struct rt_thread, cursor) == 0 &&
		       offsetof(struct rt_ring_entry, site_and_mode) == 8 && RT_MODE_TIMED == 0 &&
		       RT_MODE_OFF == 1 && RT_MODE_UNTIMED == 3 && RT_MODE_AFTER_TAIL_CALL == 8 &&
		       RT_MODE_TELLS_TARGET == 16 && RT_MODE_TAIL_BITS == 0xf8 &&
		       RT_SITE_CYG_ENTER == 1 && RT_SITE_CYG_LEAVE == 2 &&
		       RT_CURSOR_STEP == 0xffffff0000000010 &&
		       RT_RECORD_ENTER << RT_KIND_SHIFT == 4,
	       "as the assembly has them");

/* Only its address matters: see link/ringtrace-hooks.h. */
RT_EXPORT const char __ringtrace_switch;

/*
 * `site_bits` is 0 unless the site was found, in a mode that the assembly does not know. Each gives
 * true if the assembly is to make the tail call, and to record the leave after it.
 */
bool rt_record_penter(uintptr_t frame_pointer, uintptr_t stack, uint32_t site_bits);
bool rt_record_pexit(uintptr_t frame_pointer, uintptr_t stack, uint32_t site_bits);
bool rt_record_after_tail_call(uintptr_t frame_pointer, uintptr_t stack);
bool rt_note_penter_late(uintptr_t offset);

static inline void record_slowly(enum rt_site_kind kind, uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(kind, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

#define SAVE_VECTOR(number) \
	__asm__ volatile("movq %%xmm" #number ", %0" : "=m"(out->vectors[number]))

static inline __attribute__((always_inline)) void save_vectors(struct rt_float_registers *out)
{
	SAVE_VECTOR(0);
	SAVE_VECTOR(1);
	SAVE_VECTOR(2);
	SAVE_VECTOR(3);
	SAVE_VECTOR(4);
	SAVE_VECTOR(5);
	SAVE_VECTOR(6);
	SAVE_VECTOR(7);
}

/* Only if it is the one value on its stack, as a result is. Else a load could raise an exception.
 */
static inline __attribute__((always_inline)) void save_x87_top(struct rt_float_registers *out)
{
	enum {
		CLASS_BITS = 0x4500,
		EMPTY = 0x4100,
		TOP_AFTER_ONE_LOAD = 0x3800
	};
	uint16_t status;
	__asm__ volatile("fxam; fnstsw %0" : "=m"(status));
	out->x87_top[0] = out->x87_top[1] = UINT64_MAX;
	if ((status & CLASS_BITS) != EMPTY && (status & TOP_AFTER_ONE_LOAD) == TOP_AFTER_ONE_LOAD)
		__asm__ volatile("fld %%st(0); fstpt %0" : "+m"(out->x87_top));
}

static inline __attribute__((always_inline)) uintptr_t saved_registers(uintptr_t stack)
{
	return stack - (sizeof(void *) * (1 + sizeof((uint8_t[])RT_PENTER_REGISTERS)));
}

static __attribute__((noinline)) void record_values_slowly(enum rt_site_kind kind,
							   const uintptr_t *bases)
{
	const uintptr_t stack = bases[RT_BASE_STACK], address = ((const uintptr_t *)stack)[-1];
	const struct rt_hook hook = {.kind = kind,
				     .address = address,
				     .stack = stack,
				     .frame_pointer = bases[RT_BASE_FRAME]};
	rt_record_values(&hook, bases);
}

/* False if the event itself is yet to be recorded. */
static inline __attribute__((always_inline)) bool
record_values(enum rt_site_kind kind, uintptr_t frame_pointer, uintptr_t stack, uint32_t site_bits)
{
	struct rt_float_registers floats;
	const uintptr_t bases[RT_LANE_BASES] = {stack, frame_pointer, saved_registers(stack),
						(uintptr_t)&floats};
	const uint32_t site = site_bits >> RT_SITE_SHIFT;
	const struct rt_value_plan *plan =
		(uint8_t)site_bits == RT_MODE_VALUES ? rt_plan_of(site) : NULL;
	if (RT_LIKELY(plan && !plan->texts && !plan->reads_x87 && rt_local.active)) {
		if (plan->reads_vectors)
			save_vectors(&floats);
		rt_follow_plan(plan, site, bases);
		struct rt_thread *thread = rt_local.active;
		return thread && rt_append(thread, rt_cycles(),
					   rt_event_word(kind, site << RT_SITE_SHIFT, stack));
	}
	if (rt_may_take_values()) {
		save_vectors(&floats);
		if (kind == RT_SITE_PEXIT)
			save_x87_top(&floats);
		record_values_slowly(kind, bases);
	}
	return false;
}

static inline __attribute__((always_inline)) void
record(enum rt_site_kind kind, uintptr_t frame_pointer, uintptr_t stack, uint32_t site_bits)
{
	if (RT_UNLIKELY(!record_values(kind, frame_pointer, stack, site_bits)))
		record_slowly(kind, frame_pointer, stack);
}

bool rt_record_penter(uintptr_t frame_pointer, uintptr_t stack, uint32_t site_bits)
{
	record(RT_SITE_PENTER, frame_pointer, stack, site_bits);
	return false;
}

struct jump {
	const uint8_t *code;
	uint32_t bits;
};

static void examine_jump(void *context)
{
	struct jump *jump = context;
	jump->bits = rt_tail_bits(jump->code);
}

static inline uint32_t site_bits_at(const uint8_t *code)
{
	const struct rt_hook hook = {.kind = RT_SITE_PEXIT, .address = (uintptr_t)code};
	const struct rt_ring_entry *entry = rt_phase() == RT_RECORDING ? rt_site_find(&hook) : NULL;
	return entry ? atomic_load_explicit(&entry->site_and_mode, memory_order_relaxed) : 0;
}

/* For a site that is new, or that the assembly has not found at once. */
static __attribute__((noinline)) uint32_t tail_bits_at(const uint8_t *code)
{
	struct jump jump = {code, site_bits_at(code)};
	if (!jump.bits && rt_phase() == RT_RECORDING && rt_local.activity == RT_IN_PROGRAM)
		rt_section_run(examine_jump, &jump);
	return jump.bits;
}

static __attribute__((noinline)) bool leave_by_jump(uintptr_t frame_pointer, uintptr_t stack,
						    uint32_t site_bits)
{
	const uint8_t *code = ((const uint8_t **)stack)[-1];
	if (rt_tail_call_can_return(site_bits ?: tail_bits_at(code), stack))
		return true;
	if (!site_bits ||
	    !rt_try_record(RT_SITE_PEXIT, RT_MODE_TIMED, site_bits - (uint8_t)site_bits, stack)) {
		record_slowly(RT_SITE_PEXIT, frame_pointer, stack);
		/* That may have defined it, or begun a child's ring. */
		site_bits = site_bits_at(code);
	}
	rt_tail_call_tell(site_bits, stack);
	return false;
}

bool rt_record_pexit(uintptr_t frame_pointer, uintptr_t stack, uint32_t site_bits)
{
	if (site_bits ? site_bits & RT_MODE_TAIL_BITS : rt_is_jump(((const uint8_t **)stack)[-1]))
		return leave_by_jump(frame_pointer, stack, site_bits);
	record(RT_SITE_PEXIT, frame_pointer, stack, site_bits);
	return false;
}

/* This hook's own return address lies below that of the _pexit. */
bool rt_record_after_tail_call(uintptr_t frame_pointer, uintptr_t stack)
{
	record_slowly(RT_SITE_PEXIT, frame_pointer, stack + sizeof(void *));
	return false;
}

bool rt_note_penter_late(uintptr_t offset)
{
	rt_note_late(offset);
	return false;
}
