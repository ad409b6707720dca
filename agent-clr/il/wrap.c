#include "agent-clr/il/wrap.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/il/encoding.h"
#include "agent-clr/il/opcodes.h"

#define ADDED_CLAUSES 2

/* A new body in the making. The first failure stays in `error`, and nothing is added after it. */
struct rewrite {
	const struct rt_il_body *old;
	const struct rt_il_probes *probes;
	struct rt_il_body new;
	uint32_t capacity;
	/* For each old index and the end, where a branch to it now leads. */
	uint32_t *moved;
	bool frees_tail_recursion;
	const char *error;
};

static void release_rewrite(struct rewrite *rewrite)
{
	rt_il_body_free(&rewrite->new);
	free(rewrite->moved);
}

static bool has_trait(const struct rt_il_instruction *instruction, enum rt_il_trait trait)
{
	return rt_il_form_of(instruction->opcode).traits & trait;
}

static uint32_t here(const struct rewrite *rewrite)
{
	return rewrite->new.instruction_count;
}

static const char *make_room(struct rewrite *rewrite)
{
	if (here(rewrite) < rewrite->capacity)
		return NULL;
	if (rewrite->capacity == RT_IL_MAX_INSTRUCTIONS)
		return RT_IL_TOO_LARGE;
	rewrite->capacity = MAX(2 * rewrite->capacity, 64);
	struct rt_il_instruction *grown =
		reallocarray(rewrite->new.instructions, rewrite->capacity, sizeof(*grown));
	if (!grown)
		return RT_IL_OUT_OF_MEMORY;
	rewrite->new.instructions = grown;
	return NULL;
}

static void add(struct rewrite *rewrite, uint16_t opcode, uint32_t origin, uint64_t operand)
{
	if (!rewrite->error)
		rewrite->error = make_room(rewrite);
	if (!rewrite->error)
		rewrite->new.instructions[rewrite->new.instruction_count++] =
			(struct rt_il_instruction){opcode, origin, operand};
}

static void add_snippet(struct rewrite *rewrite, const struct rt_il_snippet *snippet,
			uint32_t origin)
{
	__attribute__((cleanup(rt_il_body_free))) struct rt_il_body parsed = {0};
	if (!rewrite->error)
		rewrite->error = rt_il_parse_code(snippet->code, snippet->size, &parsed);
	uint32_t start = here(rewrite);
	for (uint32_t i = 0; i < parsed.instruction_count; i++) {
		const struct rt_il_instruction *instruction = &parsed.instructions[i];
		add(rewrite, instruction->opcode, origin,
		    instruction->operand + (has_trait(instruction, RT_IL_BRANCHES) ? start : 0));
	}
}

/* The three forms of ldloc or stloc. */
struct local_access {
	uint16_t first_of_four, by_byte, by_word;
};

static const struct local_access load = {RT_IL_LDLOC_0, RT_IL_LDLOC_S, RT_IL_LDLOC};
static const struct local_access store = {RT_IL_STLOC_0, RT_IL_STLOC_S, RT_IL_STLOC};

static void access_result(struct rewrite *rewrite, const struct local_access *access,
			  uint32_t origin)
{
	uint32_t local = rewrite->probes->result_local;
	if (local < 4)
		add(rewrite, access->first_of_four + local, origin, 0);
	else if (local != RT_IL_NO_RESULT)
		add(rewrite, local <= UINT8_MAX ? access->by_byte : access->by_word, origin, local);
}

/* Once the old code is copied, points its branches and clauses at the new places. */
static void follow_moves(struct rewrite *rewrite)
{
	const struct rt_il_body *old = rewrite->old;
	uint32_t *moved = rewrite->moved;
	moved[old->instruction_count] = here(rewrite);
	for (uint32_t i = 0; i < old->instruction_count && !rewrite->error; i++)
		if (has_trait(&old->instructions[i], RT_IL_BRANCHES))
			rewrite->new.instructions[moved[i + 1] - 1].operand =
				moved[old->instructions[i].operand];
	for (uint32_t i = 0; i < old->clause_count; i++) {
		struct rt_il_clause clause = old->clauses[i];
		clause.try_start = moved[clause.try_start];
		clause.try_end = moved[clause.try_end];
		clause.handler_start = moved[clause.handler_start];
		clause.handler_end = moved[clause.handler_end];
		if (clause.kind == RT_IL_CLAUSE_FILTER)
			clause.token_or_filter = moved[clause.token_or_filter];
		rewrite->new.clauses[rewrite->new.clause_count++] = clause;
	}
}

/* Guards all from the old code on. Outer clauses come after inner ones, so it goes last. */
static void add_fault(struct rewrite *rewrite)
{
	struct rt_il_clause clause = {
		.kind = RT_IL_CLAUSE_FAULT,
		.try_start = rewrite->moved[0],
		.try_end = here(rewrite),
		.handler_start = here(rewrite),
	};
	add_snippet(rewrite, &rewrite->probes->on_exception, RT_IL_INJECTED);
	add(rewrite, RT_IL_ENDFINALLY, RT_IL_INJECTED, 0);
	clause.handler_end = here(rewrite);
	rewrite->new.clauses[rewrite->new.clause_count++] = clause;
}

static void add_filter(struct rewrite *rewrite)
{
	struct rt_il_clause clause = {
		.kind = RT_IL_CLAUSE_FILTER,
		.try_start = rewrite->moved[0],
		.try_end = here(rewrite),
		.token_or_filter = here(rewrite),
	};
	add_snippet(rewrite, &rewrite->probes->filter, RT_IL_INJECTED);
	add(rewrite, RT_IL_LDC_I4_0, RT_IL_INJECTED, 0);
	add(rewrite, RT_IL_ENDFILTER, RT_IL_INJECTED, 0);
	clause.handler_start = here(rewrite);
	add(rewrite, RT_IL_POP, RT_IL_INJECTED, 0);
	add(rewrite, RT_IL_RETHROW, RT_IL_INJECTED, 0);
	clause.handler_end = here(rewrite);
	rewrite->new.clauses[rewrite->new.clause_count++] = clause;
}

/* Where the leaves that stand for `ret` meet. A method that only throws gets none. */
static void add_exit(struct rewrite *rewrite)
{
	bool returns = false;
	for (uint32_t i = 0; i < rewrite->old->instruction_count && !rewrite->error; i++) {
		if (rewrite->old->instructions[i].opcode != RT_IL_RET)
			continue;
		rewrite->new.instructions[rewrite->moved[i + 1] - 1].operand = here(rewrite);
		returns = true;
	}
	if (!returns)
		return;
	if (rewrite->probes->on_result.size)
		add_snippet(rewrite, &rewrite->probes->on_result, RT_IL_INJECTED);
	add_snippet(rewrite, &rewrite->probes->on_leave, RT_IL_INJECTED);
	access_result(rewrite, &load, RT_IL_INJECTED);
	add(rewrite, RT_IL_RET, RT_IL_INJECTED, 0);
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
static bool is_tail_recursion(const struct rewrite *rewrite, uint32_t index)
{
	const struct rt_il_instruction *call = &rewrite->old->instructions[index];
	return rewrite->frees_tail_recursion &&
	       (call->opcode == RT_IL_CALL || call->opcode == RT_IL_CALLVIRT) &&
	       call->operand == rewrite->probes->own_token && call[1].opcode == RT_IL_RET &&
	       !(index && has_trait(call - 1, RT_IL_IS_PREFIX));
}

/* A `leave` empties the stack, so the call's arguments go out in the method's own. */
static void add_way_out_for_call(struct rewrite *rewrite, uint32_t origin)
{
	uint32_t count = rewrite->probes->argument_count;
	add_snippet(rewrite, &rewrite->probes->is_deep, origin);
	add(rewrite, RT_IL_BRFALSE_S, origin, here(rewrite) + count + 2);
	while (count--)
		add(rewrite, RT_IL_STARG, origin, count);
	add(rewrite, RT_IL_LEAVE_S, origin, 0);
}

static void add_calls_outside(struct rewrite *rewrite)
{
	for (uint32_t i = 0; i < rewrite->old->instruction_count && !rewrite->error; i++) {
		if (!is_tail_recursion(rewrite, i))
			continue;
		rewrite->new.instructions[rewrite->moved[i + 1] - 2].operand = here(rewrite);
		add_snippet(rewrite, &rewrite->probes->on_leave, RT_IL_INJECTED);
		for (uint32_t argument = 0; argument < rewrite->probes->argument_count; argument++)
			add(rewrite, RT_IL_LDARG, RT_IL_INJECTED, argument);
		add(rewrite, rewrite->old->instructions[i].opcode, RT_IL_INJECTED,
		    rewrite->probes->own_token);
		add(rewrite, RT_IL_RET, RT_IL_INJECTED, 0);
	}
}

static void copy_guarded(struct rewrite *rewrite)
{
	for (uint32_t i = 0; i < rewrite->old->instruction_count; i++) {
		const struct rt_il_instruction *old = &rewrite->old->instructions[i];
		rewrite->moved[i] = here(rewrite);
		if (is_tail_recursion(rewrite, i))
			add_way_out_for_call(rewrite, old->origin);
		if (old->opcode == RT_IL_RET) {
			access_result(rewrite, &store, old->origin);
			add(rewrite, RT_IL_LEAVE_S, old->origin, 0);
		} else {
			add(rewrite, old->opcode, old->origin, old->operand);
		}
	}
	follow_moves(rewrite);
	if (rewrite->probes->filter.size)
		add_filter(rewrite);
	add_fault(rewrite);
	add_exit(rewrite);
	add_calls_outside(rewrite);
}

/* Copies an instruction with its prefixes, which nothing may part. Returns the next index. */
static uint32_t copy_with_leave(struct rewrite *rewrite, uint32_t start, bool *is_tail_call)
{
	const struct rt_il_instruction *old = rewrite->old->instructions;
	uint32_t last = start;
	for (*is_tail_call = false; has_trait(&old[last], RT_IL_IS_PREFIX); last++)
		*is_tail_call |= old[last].opcode == RT_IL_TAIL;

	uint32_t entry = here(rewrite);
	if (old[last].opcode == RT_IL_RET && rewrite->probes->on_result.size) {
		access_result(rewrite, &store, old[start].origin);
		add_snippet(rewrite, &rewrite->probes->on_result, old[start].origin);
		access_result(rewrite, &load, old[start].origin);
	}
	if (*is_tail_call || old[last].opcode == RT_IL_JMP || old[last].opcode == RT_IL_RET)
		add_snippet(rewrite, &rewrite->probes->on_leave, old[start].origin);
	for (uint32_t i = start; i <= last; i++) {
		rewrite->moved[i] = i == start ? entry : here(rewrite);
		add(rewrite, old[i].opcode, old[i].origin, old[i].operand);
	}
	return last + 1;
}

static bool is_call(uint16_t opcode)
{
	return opcode == RT_IL_CALL || opcode == RT_IL_CALLI || opcode == RT_IL_CALLVIRT;
}

static void copy_unguarded(struct rewrite *rewrite)
{
	const struct rt_il_instruction *old = rewrite->old->instructions;
	uint32_t count = rewrite->old->instruction_count;
	/* Until an instruction is copied, its entry only tells whether a branch leads there. */
	uint32_t *is_target = rewrite->moved;
	for (uint32_t i = 0; i < count; i++)
		if (has_trait(&old[i], RT_IL_BRANCHES))
			is_target[old[i].operand] = true;

	for (uint32_t i = 0; i < count && !rewrite->error;) {
		bool is_tail_call = false;
		i = copy_with_leave(rewrite, i, &is_tail_call);
		if (!is_tail_call)
			continue;
		if (!is_call(old[i - 1].opcode) || i == count || old[i].opcode != RT_IL_RET) {
			rewrite->error = "a tail prefix is not followed by a call and a return";
		} else if (is_target[i]) {
			/* The call needs a bare `ret`; the branches need one with the probe. */
			add(rewrite, RT_IL_RET, RT_IL_INJECTED, 0);
		} else {
			rewrite->moved[i] = here(rewrite);
			add(rewrite, RT_IL_RET, old[i++].origin, 0);
		}
	}
	follow_moves(rewrite);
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
	if (!has_trait(&body->instructions[body->instruction_count - 1], RT_IL_STOPS))
		return "its code runs past its end";
	uint32_t max_stack = stack_need(body, probes, *is_unguarded);
	if (max_stack > UINT16_MAX)
		return "its stack has no room for a probe";

	__attribute__((cleanup(release_rewrite))) struct rewrite rewrite = {
		.old = body,
		.probes = probes,
		.new =
			{
				.clauses = calloc(body->clause_count + ADDED_CLAUSES,
						  sizeof(*body->clauses)),
				.locals_token = probes->locals_token,
				.max_stack = max_stack,
				.zeroes_locals = body->zeroes_locals,
				.has_fat_header = body->has_fat_header,
				.has_fat_clauses = body->has_fat_clauses,
			},
		.moved = calloc(body->instruction_count + 1, sizeof(*rewrite.moved)),
		.frees_tail_recursion = probes->is_deep.size && !takes_address_of_argument(body),
	};
	if (!rewrite.new.clauses || !rewrite.moved)
		return RT_IL_OUT_OF_MEMORY;

	add_snippet(&rewrite, &probes->on_enter, RT_IL_INJECTED);
	if (*is_unguarded)
		copy_unguarded(&rewrite);
	else
		copy_guarded(&rewrite);
	if (rewrite.error)
		return rewrite.error;

	rt_il_body_free(body);
	*body = rewrite.new;
	rewrite.new = (struct rt_il_body){0};
	return NULL;
}
