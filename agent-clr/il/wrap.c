#include "agent-clr/il/wrap.h"

#include <sys/param.h>

#include "agent-clr/il/copy.h"

#define ADDED_CLAUSES 2

struct wrapping {
	struct rt_il_copy copy;
	const struct rt_il_probes *probes;
	bool frees_tail_recursion;
};

static uint32_t here(const struct wrapping *wrapping)
{
	return wrapping->copy.new.instruction_count;
}

static void add(struct wrapping *wrapping, uint16_t opcode, uint32_t origin, uint64_t operand)
{
	rt_il_copy_add(&wrapping->copy, opcode, origin, operand);
}

static void add_snippet(struct wrapping *wrapping, const struct rt_il_snippet *snippet,
			uint32_t origin)
{
	rt_il_copy_add_snippet(&wrapping->copy, snippet, origin);
}

/* The three forms of ldloc or stloc. */
struct local_access {
	uint16_t first_of_four, by_byte, by_word;
};

static const struct local_access load = {RT_IL_LDLOC_0, RT_IL_LDLOC_S, RT_IL_LDLOC};
static const struct local_access store = {RT_IL_STLOC_0, RT_IL_STLOC_S, RT_IL_STLOC};

static void access_result(struct wrapping *wrapping, const struct local_access *access,
			  uint32_t origin)
{
	uint32_t local = wrapping->probes->result_local;
	if (local < 4)
		add(wrapping, access->first_of_four + local, origin, 0);
	else if (local != RT_IL_NO_RESULT)
		add(wrapping, local <= UINT8_MAX ? access->by_byte : access->by_word, origin,
		    local);
}

/* Guards all from the old code on. Outer clauses come after inner ones, so it goes last. */
static void add_fault(struct wrapping *wrapping)
{
	struct rt_il_clause clause = {
		.kind = RT_IL_CLAUSE_FAULT,
		.try_start = wrapping->copy.moved[0],
		.try_end = here(wrapping),
		.handler_start = here(wrapping),
	};
	add_snippet(wrapping, &wrapping->probes->on_exception, RT_IL_INJECTED);
	add(wrapping, RT_IL_ENDFINALLY, RT_IL_INJECTED, 0);
	clause.handler_end = here(wrapping);
	wrapping->copy.new.clauses[wrapping->copy.new.clause_count++] = clause;
}

static void add_filter(struct wrapping *wrapping)
{
	struct rt_il_clause clause = {
		.kind = RT_IL_CLAUSE_FILTER,
		.try_start = wrapping->copy.moved[0],
		.try_end = here(wrapping),
		.token_or_filter = here(wrapping),
	};
	add_snippet(wrapping, &wrapping->probes->filter, RT_IL_INJECTED);
	add(wrapping, RT_IL_LDC_I4_0, RT_IL_INJECTED, 0);
	add(wrapping, RT_IL_ENDFILTER, RT_IL_INJECTED, 0);
	clause.handler_start = here(wrapping);
	add(wrapping, RT_IL_POP, RT_IL_INJECTED, 0);
	add(wrapping, RT_IL_RETHROW, RT_IL_INJECTED, 0);
	clause.handler_end = here(wrapping);
	wrapping->copy.new.clauses[wrapping->copy.new.clause_count++] = clause;
}

/* Where the leaves that stand for `ret` meet. A method that only throws gets none. */
static void add_exit(struct wrapping *wrapping)
{
	bool returns = false;
	for (uint32_t i = 0; i < wrapping->copy.old->instruction_count && !wrapping->copy.error;
	     i++) {
		if (wrapping->copy.old->instructions[i].opcode != RT_IL_RET)
			continue;
		wrapping->copy.new.instructions[wrapping->copy.moved[i + 1] - 1].operand =
			here(wrapping);
		returns = true;
	}
	if (!returns)
		return;
	if (wrapping->probes->on_result.size)
		add_snippet(wrapping, &wrapping->probes->on_result, RT_IL_INJECTED);
	add_snippet(wrapping, &wrapping->probes->on_leave, RT_IL_INJECTED);
	access_result(wrapping, &load, RT_IL_INJECTED);
	add(wrapping, RT_IL_RET, RT_IL_INJECTED, 0);
}

static bool takes_address_of_argument(const struct rt_il_body *body)
{
	for (uint32_t i = 0; i < body->instruction_count; i++)
		if (body->instructions[i].opcode == RT_IL_LDARGA_S ||
		    body->instructions[i].opcode == RT_IL_LDARGA)
			return true;
	return false;
}

/* A call is never the last instruction, as that one stops. */
static bool is_tail_recursion(const struct wrapping *wrapping, uint32_t index)
{
	const struct rt_il_instruction *call = &wrapping->copy.old->instructions[index];
	return wrapping->frees_tail_recursion &&
	       (call->opcode == RT_IL_CALL || call->opcode == RT_IL_CALLVIRT) &&
	       call->operand == wrapping->probes->own_token && call[1].opcode == RT_IL_RET &&
	       !(index && rt_il_has_trait(call - 1, RT_IL_IS_PREFIX));
}

/* A `leave` empties the stack, so the call's arguments go out in the method's own. */
static void add_way_out_for_call(struct wrapping *wrapping, uint32_t origin)
{
	uint32_t count = wrapping->probes->argument_count;
	add_snippet(wrapping, &wrapping->probes->is_deep, origin);
	add(wrapping, RT_IL_BRFALSE_S, origin, here(wrapping) + count + 2);
	while (count--)
		add(wrapping, RT_IL_STARG, origin, count);
	add(wrapping, RT_IL_LEAVE_S, origin, 0);
}

static void add_calls_outside(struct wrapping *wrapping)
{
	for (uint32_t i = 0; i < wrapping->copy.old->instruction_count && !wrapping->copy.error;
	     i++) {
		if (!is_tail_recursion(wrapping, i))
			continue;
		wrapping->copy.new.instructions[wrapping->copy.moved[i + 1] - 2].operand =
			here(wrapping);
		add_snippet(wrapping, &wrapping->probes->on_leave, RT_IL_INJECTED);
		for (uint32_t argument = 0; argument < wrapping->probes->argument_count; argument++)
			add(wrapping, RT_IL_LDARG, RT_IL_INJECTED, argument);
		add(wrapping, wrapping->copy.old->instructions[i].opcode, RT_IL_INJECTED,
		    wrapping->probes->own_token);
		add(wrapping, RT_IL_RET, RT_IL_INJECTED, 0);
	}
}

static void copy_guarded(struct wrapping *wrapping)
{
	for (uint32_t i = 0; i < wrapping->copy.old->instruction_count; i++) {
		const struct rt_il_instruction *old = &wrapping->copy.old->instructions[i];
		wrapping->copy.moved[i] = here(wrapping);
		if (is_tail_recursion(wrapping, i))
			add_way_out_for_call(wrapping, old->origin);
		if (old->opcode == RT_IL_RET) {
			access_result(wrapping, &store, old->origin);
			add(wrapping, RT_IL_LEAVE_S, old->origin, 0);
		} else {
			add(wrapping, old->opcode, old->origin, old->operand);
		}
	}
	rt_il_copy_follow_moves(&wrapping->copy);
	if (wrapping->probes->filter.size)
		add_filter(wrapping);
	add_fault(wrapping);
	add_exit(wrapping);
	add_calls_outside(wrapping);
}

/* Copies an instruction with its prefixes, which nothing may part. Returns the next index. */
static uint32_t copy_with_leave(struct wrapping *wrapping, uint32_t start, bool *is_tail_call)
{
	const struct rt_il_instruction *old = wrapping->copy.old->instructions;
	uint32_t last = start;
	for (*is_tail_call = false; rt_il_has_trait(&old[last], RT_IL_IS_PREFIX); last++)
		*is_tail_call |= old[last].opcode == RT_IL_TAIL;

	uint32_t entry = here(wrapping);
	if (old[last].opcode == RT_IL_RET && wrapping->probes->on_result.size) {
		access_result(wrapping, &store, old[start].origin);
		add_snippet(wrapping, &wrapping->probes->on_result, old[start].origin);
		access_result(wrapping, &load, old[start].origin);
	}
	if (*is_tail_call || old[last].opcode == RT_IL_JMP || old[last].opcode == RT_IL_RET)
		add_snippet(wrapping, &wrapping->probes->on_leave, old[start].origin);
	for (uint32_t i = start; i <= last; i++) {
		wrapping->copy.moved[i] = i == start ? entry : here(wrapping);
		add(wrapping, old[i].opcode, old[i].origin, old[i].operand);
	}
	return last + 1;
}

static bool is_call(uint16_t opcode)
{
	return opcode == RT_IL_CALL || opcode == RT_IL_CALLI || opcode == RT_IL_CALLVIRT;
}

static void copy_unguarded(struct wrapping *wrapping)
{
	const struct rt_il_instruction *old = wrapping->copy.old->instructions;
	uint32_t count = wrapping->copy.old->instruction_count;
	/* Until an instruction is copied, its entry only tells whether a branch leads there. */
	uint32_t *is_target = wrapping->copy.moved;
	for (uint32_t i = 0; i < count; i++)
		if (rt_il_has_trait(&old[i], RT_IL_BRANCHES))
			is_target[old[i].operand] = true;

	for (uint32_t i = 0; i < count && !wrapping->copy.error;) {
		bool is_tail_call = false;
		i = copy_with_leave(wrapping, i, &is_tail_call);
		if (!is_tail_call)
			continue;
		if (!is_call(old[i - 1].opcode) || i == count || old[i].opcode != RT_IL_RET) {
			wrapping->copy.error =
				"a tail prefix is not followed by a call and a return";
		} else if (is_target[i]) {
			/* The call needs a bare `ret`; the branches need one with the probe. */
			add(wrapping, RT_IL_RET, RT_IL_INJECTED, 0);
		} else {
			wrapping->copy.moved[i] = here(wrapping);
			add(wrapping, RT_IL_RET, old[i++].origin, 0);
		}
	}
	rt_il_copy_follow_moves(&wrapping->copy);
}

bool rt_il_is_unguarded(const struct rt_il_body *body)
{
	for (uint32_t i = 0; i < body->instruction_count; i++)
		if (body->instructions[i].opcode == RT_IL_TAIL ||
		    body->instructions[i].opcode == RT_IL_JMP)
			return true;
	return false;
}

static uint32_t stack_need(const struct rt_il_body *body, const struct rt_il_probes *probes,
			   bool is_unguarded)
{
	/* Without a guard, on_leave runs on top of a result or of a call's arguments. */
	uint32_t need = probes->on_leave.max_stack + (is_unguarded ? body->max_stack : 0);
	need = MAX(need, body->max_stack);
	need = MAX(need, probes->argument_count + probes->is_deep.max_stack);
	need = MAX(need, probes->on_enter.max_stack);
	need = MAX(need, probes->on_result.max_stack);
	need = MAX(need, probes->on_exception.max_stack);
	return probes->filter.size ? MAX(need, probes->filter.max_stack + 1u) : need;
}

const char *rt_il_wrap(struct rt_il_body *body, const struct rt_il_probes *probes,
		       bool *is_unguarded)
{
	*is_unguarded = rt_il_is_unguarded(body);
	if (!rt_il_has_trait(&body->instructions[body->instruction_count - 1], RT_IL_STOPS))
		return "its code runs past its end";
	uint32_t max_stack = stack_need(body, probes, *is_unguarded);
	if (max_stack > UINT16_MAX)
		return "its stack has no room for a probe";

	struct wrapping wrapping = {
		.copy = rt_il_copy_begin(body, ADDED_CLAUSES),
		.probes = probes,
		.frees_tail_recursion = probes->is_deep.size && !takes_address_of_argument(body),
	};
	wrapping.copy.new.locals_token = probes->locals_token;
	wrapping.copy.new.max_stack = max_stack;
	add_snippet(&wrapping, &probes->on_enter, RT_IL_INJECTED);
	if (!wrapping.copy.error)
		(*is_unguarded ? copy_unguarded : copy_guarded)(&wrapping);
	return rt_il_copy_end(&wrapping.copy, body);
}
