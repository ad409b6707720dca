#include "unit/il/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent-clr/il/opcodes.h"

/* It aborts, as the fuzz target that shares these checks is not a Criterion test. */
#define REQUIRE(condition)                                                   \
	do {                                                                 \
		if (!(condition)) {                                          \
			fprintf(stderr, "%s: %s\n", pair->name, #condition); \
			abort();                                             \
		}                                                            \
	} while (0)

enum {
	ON_ENTER = 0x17,
	ON_LEAVE = 0x18,
	ON_EXCEPTION = 0x19,
	MARKER_LENGTH = 2
};

struct pair {
	const char *name;
	struct rt_il_body old, new;
	/* The new index of each old one, by the IL map. */
	uint32_t *mapped;
	uint32_t result_local;
	bool is_unguarded;
};

struct rt_il_probes rt_marker_probes(uint32_t result_local)
{
	static const uint8_t code[] = {ON_ENTER,  RT_IL_POP,	ON_LEAVE,
				       RT_IL_POP, ON_EXCEPTION, RT_IL_POP};
	return (struct rt_il_probes){
		.on_enter = {code, 2, 1},
		.on_leave = {code + 2, 2, 1},
		.on_exception = {code + 4, 2, 1},
		.locals_token = 0x11000002,
		.result_local = result_local,
	};
}

uint32_t rt_offset_of(const struct rt_il_body *body, uint32_t index, uint32_t code_size)
{
	return index < body->instruction_count ? body->instructions[index].origin : code_size;
}

uint32_t rt_code_size(const uint8_t *method)
{
	uint32_t size = method[0] >> 2;
	if (method[0] & 1)
		memcpy(&size, method + 4, sizeof(size));
	return size;
}

static struct rt_il_instruction new_at(const struct pair *pair, uint32_t index)
{
	REQUIRE(index < pair->new.instruction_count);
	return pair->new.instructions[index];
}

static uint32_t pass_marker(const struct pair *pair, uint32_t index, uint16_t marker)
{
	REQUIRE(new_at(pair, index).opcode == marker &&
		new_at(pair, index + 1).opcode == RT_IL_POP);
	return index + MARKER_LENGTH;
}

static uint32_t pass_result(const struct pair *pair, uint32_t index, bool is_store)
{
	if (pair->result_local == RT_IL_NO_RESULT)
		return index;
	struct rt_il_instruction access = new_at(pair, index);
	bool has_operand = access.opcode == (is_store ? RT_IL_STLOC_S : RT_IL_LDLOC_S) ||
			   access.opcode == (is_store ? RT_IL_STLOC : RT_IL_LDLOC);
	uint64_t first = is_store ? RT_IL_STLOC_0 : RT_IL_LDLOC_0;
	REQUIRE(has_operand || access.opcode - first < 4);
	REQUIRE((has_operand ? access.operand : access.opcode - first) == pair->result_local);
	return index + 1;
}

/* One entry for each instruction, in order, and each at the start of a new instruction. */
static void read_map(struct pair *pair, const struct rt_il_image *image)
{
	uint32_t entry = 0, index = 0;
	for (uint32_t i = 0; i < pair->old.instruction_count; i++, index++) {
		if (pair->old.instructions[i].opcode != RT_IL_CASE) {
			REQUIRE(entry < image->map_count);
			struct rt_il_map_entry found = image->map[entry++];
			REQUIRE(found.old_offset == pair->old.instructions[i].origin);
			while (new_at(pair, index).origin != found.new_offset)
				index++;
		}
		pair->mapped[i] = index;
	}
	REQUIRE(entry == image->map_count);
}

static uint32_t pass_copy(const struct pair *pair, uint32_t index, struct rt_il_instruction old)
{
	struct rt_il_instruction new = new_at(pair, index);
	struct rt_il_form form = rt_il_form_of(old.opcode);
	bool branches = form.traits & RT_IL_BRANCHES;
	REQUIRE(new.opcode == old.opcode || (branches && form.operand_size == 1 &&
					     new.opcode == rt_il_long_branch(old.opcode)));
	REQUIRE(new.operand == (branches ? pair->mapped[old.operand] : old.operand));
	return index + 1;
}

/* Returns the index after the old code. */
static uint32_t check_guarded(const struct pair *pair)
{
	REQUIRE(pair->new.clause_count == pair->old.clause_count + 1);
	struct rt_il_clause guard = pair->new.clauses[pair->old.clause_count];
	uint32_t index = MARKER_LENGTH;
	bool returns = false;
	for (uint32_t i = 0; i < pair->old.instruction_count; i++) {
		REQUIRE(pair->mapped[i] == index);
		struct rt_il_instruction old = pair->old.instructions[i];
		if (old.opcode != RT_IL_RET) {
			index = pass_copy(pair, index, old);
			continue;
		}
		index = pass_result(pair, index, true);
		struct rt_il_instruction leave = new_at(pair, index++);
		REQUIRE(leave.opcode == RT_IL_LEAVE || leave.opcode == RT_IL_LEAVE_S);
		REQUIRE(leave.operand == guard.handler_end);
		returns = true;
	}
	uint32_t end = pass_marker(pair, index, ON_EXCEPTION);
	REQUIRE(new_at(pair, end++).opcode == RT_IL_ENDFINALLY);
	struct rt_il_clause expected = {RT_IL_CLAUSE_FAULT, MARKER_LENGTH, index, index, end, 0};
	REQUIRE(!memcmp(&guard, &expected, sizeof(guard)));
	if (returns) {
		end = pass_result(pair, pass_marker(pair, end, ON_LEAVE), false);
		REQUIRE(new_at(pair, end++).opcode == RT_IL_RET);
	}
	REQUIRE(end == pair->new.instruction_count);
	return index;
}

static bool is_prefix(const struct rt_il_instruction *instruction)
{
	return rt_il_form_of(instruction->opcode).traits & RT_IL_IS_PREFIX;
}

static bool is_branched_to(const struct rt_il_body *body, uint32_t index)
{
	for (uint32_t i = 0; i < body->instruction_count; i++)
		if (rt_il_form_of(body->instructions[i].opcode).traits & RT_IL_BRANCHES &&
		    body->instructions[i].operand == index)
			return true;
	return false;
}

static uint32_t check_unguarded(const struct pair *pair)
{
	REQUIRE(pair->new.clause_count == pair->old.clause_count);
	const struct rt_il_instruction *old = pair->old.instructions;
	uint32_t index = MARKER_LENGTH;
	bool has_left = false;
	for (uint32_t i = 0; i < pair->old.instruction_count; i++) {
		if (has_left && old[i].opcode == RT_IL_RET && is_branched_to(&pair->old, i)) {
			REQUIRE(new_at(pair, index++).opcode == RT_IL_RET);
			has_left = false;
		}
		REQUIRE(pair->mapped[i] == index);
		bool leaves = false;
		const struct rt_il_instruction *last = &old[i];
		for (; is_prefix(last); last++)
			leaves |= last->opcode == RT_IL_TAIL;
		if (!has_left &&
		    (leaves || last->opcode == RT_IL_RET || last->opcode == RT_IL_JMP)) {
			index = pass_marker(pair, index, ON_LEAVE);
			has_left = true;
		}
		index = pass_copy(pair, index, old[i]);
		has_left &= !(rt_il_form_of(old[i].opcode).traits & RT_IL_STOPS);
	}
	REQUIRE(index == pair->new.instruction_count);
	return index;
}

/* The old clauses keep their order and their instructions, and so nest as they did. */
static void check_clauses(const struct pair *pair)
{
	const uint32_t *mapped = pair->mapped;
	for (uint32_t i = 0; i < pair->old.clause_count; i++) {
		struct rt_il_clause old = pair->old.clauses[i];
		struct rt_il_clause expected = {
			old.kind,
			mapped[old.try_start],
			mapped[old.try_end],
			mapped[old.handler_start],
			mapped[old.handler_end],
			old.kind == RT_IL_CLAUSE_FILTER ? mapped[old.token_or_filter]
							: old.token_or_filter,
		};
		REQUIRE(!memcmp(&pair->new.clauses[i], &expected, sizeof(expected)));
	}
}

static void check_image(struct pair *pair, const struct rt_il_image *image)
{
	/* Parsing also shows that branches and clauses meet the starts of instructions. */
	REQUIRE(!rt_il_parse(image->bytes, image->size, &pair->new));
	REQUIRE(pair->new.zeroes_locals == pair->old.zeroes_locals);
	REQUIRE(pair->new.max_stack >= pair->old.max_stack + pair->is_unguarded);
	pair->mapped = calloc(pair->old.instruction_count + 1, sizeof(*pair->mapped));
	read_map(pair, image);
	pass_marker(pair, 0, ON_ENTER);
	pair->mapped[pair->old.instruction_count] =
		pair->is_unguarded ? check_unguarded(pair) : check_guarded(pair);
	check_clauses(pair);
	free(pair->mapped);
	rt_il_body_free(&pair->new);
}

const char *rt_check_wrap(const char *name, const uint8_t *bytes, size_t size,
			  uint32_t result_local)
{
	struct pair *pair = &(struct pair){.name = name, .result_local = result_local};
	struct rt_il_probes probes = rt_marker_probes(result_local);
	struct rt_il_body body;
	const char *reason = rt_il_parse(bytes, size, &body);
	if (!reason)
		reason = rt_il_wrap(&body, &probes, &pair->is_unguarded);
	if (!reason) {
		struct rt_il_image image;
		REQUIRE(!rt_il_emit(&body, &image));
		REQUIRE(!rt_il_parse(bytes, size, &pair->old));
		check_image(pair, &image);
		rt_il_body_free(&pair->old);
		rt_il_image_free(&image);
	}
	rt_il_body_free(&body);
	return reason;
}
