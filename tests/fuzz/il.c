/* Method bodies and signatures, as the .NET agent reads and rewrites them in a traced program. */
#include <stdlib.h>
#include <sys/param.h>

#include "agent-clr/il/opcodes.h"
#include "agent-clr/il/surround.h"
#include "agent-clr/names/type_names.h"
#include "agent-clr/rewrite/async_shape.h"
#include "base/cleanup.h"
#include "fuzz/harness.h"
#include "fuzz/il_metadata.h"
#include "unit/il/check.h"

/* It branches to its own end. */
static const uint8_t branching[] = {RT_IL_LDC_I4_0, RT_IL_BRTRUE_S, 2, RT_IL_LDC_I4_0, RT_IL_POP};
static const struct rt_il_snippet probe = {branching, sizeof(branching), 1};

static bool branches(uint16_t opcode)
{
	return rt_il_form_of(opcode).traits & RT_IL_BRANCHES;
}

static bool is_same_instruction(struct rt_il_instruction meant, struct rt_il_instruction written)
{
	return meant.operand == written.operand &&
	       (meant.opcode == written.opcode ||
		(branches(meant.opcode) && written.opcode == rt_il_long_branch(meant.opcode)));
}

/* What is written reads back as `body`, and its map rises as the runtime needs. */
static void check_emitted(const struct rt_il_body *body)
{
	RT_CLEANUP(rt_il_image_free) struct rt_il_image image = {0};
	RT_CLEANUP(rt_il_body_free) struct rt_il_body read = {0};
	RT_REQUIRE(!rt_il_emit(body, &image));
	RT_REQUIRE(!rt_il_parse(image.bytes, image.size, &read));
	RT_REQUIRE(read.instruction_count == body->instruction_count &&
		   read.clause_count == body->clause_count && read.max_stack >= body->max_stack &&
		   read.locals_token == body->locals_token &&
		   read.zeroes_locals == body->zeroes_locals);
	for (uint32_t i = 0; i < body->instruction_count; i++)
		RT_REQUIRE(is_same_instruction(body->instructions[i], read.instructions[i]));
	for (uint32_t i = 0; i < body->clause_count; i++)
		RT_REQUIRE(!memcmp(&body->clauses[i], &read.clauses[i], sizeof(*read.clauses)));
	for (uint32_t i = 1; i < image.map_count; i++)
		RT_REQUIRE(image.map[i - 1].old_offset < image.map[i].old_offset &&
			   image.map[i - 1].new_offset < image.map[i].new_offset);
}

/* As the agent does, puts probes around the steps of an async method. */
static void surround_steps(struct rt_il_body *body)
{
	RT_CLEANUP(rt_async_shape_free)
	struct rt_async_shape shape = rt_async_shape_of(rt_fuzz_import(), body);
	RT_CLEANUP(rt_free)
	struct rt_il_surrounding *around = calloc(shape.step_count + 1, sizeof(*around));
	for (uint32_t i = 0; i < shape.step_count; i++) {
		const struct rt_async_step *step = &shape.steps[i];
		RT_REQUIRE(step->kind != RT_STEP_AWAIT || step->await < shape.await_count);
		around[i] = (struct rt_il_surrounding){step->index, probe, probe};
	}
	if (rt_il_surround(body, around, shape.step_count))
		rt_il_body_free(body);
}

/* Each bit of `options` adds a probe that is optional. */
static struct rt_il_probes probes_for(unsigned options, uint32_t result_local)
{
	static const uint8_t pop[] = {RT_IL_POP}, push[] = {RT_IL_LDC_I4_0};
	const struct rt_il_snippet none = {0};
	return (struct rt_il_probes){
		.on_enter = probe,
		.on_leave = probe,
		.on_exception = probe,
		.on_result = options & 1 ? probe : none,
		.filter = options & 2 ? (struct rt_il_snippet){pop, 1, 0} : none,
		.is_deep = options & 4 ? (struct rt_il_snippet){push, 1, 1} : none,
		.own_token = RT_TOKEN_METHOD | 1,
		.argument_count = options >> 3,
		.result_local = result_local,
	};
}

/* Options, the local for the result, and the body. */
static void fuzz_body(struct rt_bytes input)
{
	unsigned options = rt_bytes_number(&input, 1);
	uint32_t result_local = rt_bytes_number(&input, 2) - 1;
	RT_CLEANUP(rt_il_body_free) struct rt_il_body body = {0};
	if (rt_il_parse(input.at, input.left, &body))
		return;
	check_emitted(&body);
	rt_check_wrap("the input", input.at, input.left, result_local);

	surround_steps(&body);
	struct rt_il_probes probes = probes_for(options, result_local);
	bool is_unguarded;
	if (body.instruction_count && !rt_il_wrap(&body, &probes, &is_unguarded))
		check_emitted(&body);
}

static void check_added_local(struct rt_sig_blob old, struct rt_sig_blob type)
{
	struct rt_sig_locals locals;
	if (rt_sig_append_locals(old, &type, 1, &locals))
		return;
	struct rt_sig_reader reader = rt_sig_open((struct rt_sig_blob){locals.bytes, locals.size});
	RT_REQUIRE(rt_sig_read_byte(&reader) == RT_SIG_KIND_LOCALS);
	RT_REQUIRE(rt_sig_read_number(&reader) == locals.first_added + 1);
	for (uint32_t i = 0; i < locals.first_added; i++)
		rt_sig_skip_type(&reader);
	RT_REQUIRE((size_t)(reader.end - reader.at) == type.size &&
		   !memcmp(reader.at, type.bytes, type.size));
	rt_sig_skip_type(&reader);
	RT_REQUIRE(!reader.error && reader.at == reader.end);
	free(locals.bytes);
}

/* The signature of a method's locals, and its own. */
static void fuzz_signatures(struct rt_bytes input)
{
	struct rt_bytes locals = rt_fuzz_take_sized(&input);
	RT_CLEANUP(rt_free) uint8_t *locals_copy = rt_fuzz_copy(locals);
	struct rt_sig_blob method = {input.at, input.left}, result;
	if (!rt_sig_return_type(method, &result) && result.size)
		check_added_local((struct rt_sig_blob){locals_copy, locals.left}, result);

	struct rt_text text;
	rt_text_cut(&text, 0);
	rt_fuzz_set_signature(method);
	rt_spell_parameters(&text, rt_fuzz_import(), 1,
			    (struct rt_type_list){(char *[]){"T", NULL, "U[]"}, 3});
	RT_REQUIRE(text.length == strlen(text.bytes) && text.bytes[0] == '(');
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {{'b', fuzz_body}, {'s', fuzz_signatures}, {0}};
