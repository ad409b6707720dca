/* Real method bodies, as System.Reflection.Metadata reads them. */
#include <stdlib.h>

#include "agent-clr/il/opcodes.h"
#include "agent-clr/il/signature.h"
#include "support/command.h"
#include "support/dotnet.h"
#include "unit/il/check.h"

/* As DumpBodies.cs writes it. */
struct method {
	const char *name;
	struct rt_sig_blob body, outline, signature, return_type, locals;
	uint32_t local_count;
};

/* Takes from the front of `rest`. */
static uint32_t take_number(struct rt_sig_blob *rest)
{
	uint32_t number = 0;
	if (rest->size < sizeof(number))
		cr_assert_fail("the dump is cut short");
	memcpy(&number, rest->bytes, sizeof(number));
	*rest = (struct rt_sig_blob){rest->bytes + sizeof(number), rest->size - sizeof(number)};
	return number;
}

static struct rt_sig_blob take_blob(struct rt_sig_blob *rest)
{
	size_t size = take_number(rest);
	*rest = (struct rt_sig_blob){rest->bytes + size, rest->size - size};
	return (struct rt_sig_blob){rest->bytes - size, size};
}

static struct method take_method(struct rt_sig_blob *rest)
{
	struct method method = {.name = (const char *)take_blob(rest).bytes};
	method.body = take_blob(rest);
	method.outline = take_blob(rest);
	method.signature = take_blob(rest);
	method.return_type = take_blob(rest);
	method.locals = take_blob(rest);
	method.local_count = take_number(rest);
	return method;
}

static struct rt_sig_blob dump(int version, const char *const *paths)
{
	const char *dumper =
		rt_dotnet_compile(version, "DumpBodies", RT_ARGV("DumpBodies.cs"), NULL);
	struct rt_test_result result =
		rt_test_run(rt_test_join(RT_ARGV(rt_dotnet_host(version), dumper), paths));
	cr_assert_eq(result.status, 0, "%s", result.err);
	return (struct rt_sig_blob){(const uint8_t *)result.out, result.out_size};
}

static bool is_same(struct rt_sig_blob a, struct rt_sig_blob b)
{
	return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

static bool matches_clause(const struct rt_il_body *body, const struct rt_il_clause *clause,
			   uint32_t code_size, struct rt_sig_blob *outline)
{
	uint32_t try = rt_offset_of(body, clause->try_start, code_size);
	uint32_t handler = rt_offset_of(body, clause->handler_start, code_size);
	return take_number(outline) == clause->kind && take_number(outline) == try &&
	       take_number(outline) == rt_offset_of(body, clause->try_end, code_size) - try &&
	       take_number(outline) == handler &&
	       take_number(outline) ==
		       rt_offset_of(body, clause->handler_end, code_size) - handler &&
	       (clause->kind != RT_IL_CLAUSE_CATCH ||
		take_number(outline) == clause->token_or_filter) &&
	       (clause->kind != RT_IL_CLAUSE_FILTER ||
		take_number(outline) == rt_offset_of(body, clause->token_or_filter, code_size));
}

static bool matches_outline(const struct rt_il_body *body, const struct method *method)
{
	struct rt_sig_blob outline = method->outline;
	if (take_number(&outline) != body->max_stack ||
	    take_number(&outline) != body->zeroes_locals ||
	    take_number(&outline) != body->locals_token)
		return false;
	for (uint32_t i = 0; i < body->instruction_count; i++) {
		struct rt_il_instruction instruction = body->instructions[i];
		if (instruction.opcode != RT_IL_CASE && take_number(&outline) != instruction.origin)
			return false;
		if (rt_il_form_of(instruction.opcode).traits & RT_IL_BRANCHES &&
		    take_number(&outline) != body->instructions[instruction.operand].origin)
			return false;
	}
	for (uint32_t i = 0; i < body->clause_count; i++)
		if (!matches_clause(body, &body->clauses[i], rt_code_size(method->body.bytes),
				    &outline))
			return false;
	return !outline.size;
}

/* These return what is wrong, or NULL. */
static const char *check_round_trip(const struct method *method)
{
	__attribute__((cleanup(rt_il_body_free))) struct rt_il_body body = {0};
	__attribute__((cleanup(rt_il_image_free))) struct rt_il_image image = {0};
	const char *reason = rt_il_parse(method->body.bytes, method->body.size, &body);
	if (!reason)
		reason = rt_il_emit(&body, &image);
	if (reason)
		return reason;
	if (!matches_outline(&body, method))
		return "the two readers disagree";
	return is_same(method->body, (struct rt_sig_blob){image.bytes, image.size})
		       ? NULL
		       : "its bytes changed";
}

static const char *check_signatures(const struct method *method)
{
	struct rt_sig_reader reader = rt_sig_open(method->signature);
	for (uint32_t left = 1 + rt_sig_read_method(&reader).parameter_count; left; left--)
		rt_sig_skip_type(&reader);
	if (reader.error || reader.at != reader.end)
		return "its signature is misread";

	struct rt_sig_blob type;
	if (rt_sig_return_type(method->signature, &type) || !is_same(type, method->return_type))
		return "its return type is misread";

	struct rt_sig_locals locals;
	if (rt_sig_append_locals(method->locals, &type, type.size ? 1 : 0, &locals))
		return "its locals are refused";
	reader = rt_sig_open((struct rt_sig_blob){locals.bytes + 1, locals.size - 1});
	bool is_right = rt_sig_read_number(&reader) == method->local_count + (type.size > 0) &&
			locals.first_added == method->local_count;
	for (uint32_t i = 0; i < method->local_count; i++)
		rt_sig_skip_type(&reader);
	is_right &= is_same(type, (struct rt_sig_blob){reader.at, reader.end - reader.at});
	free(locals.bytes);
	return is_right ? NULL : "its new locals are wrong";
}

static unsigned check_methods(int version, const char *path)
{
	struct rt_sig_blob rest = dump(version, RT_ARGV(path));
	take_blob(&rest);
	unsigned count = 0;
	for (; rest.size; count++) {
		struct method method = take_method(&rest);
		const char *fault = check_round_trip(&method);
		if (!fault)
			fault = check_signatures(&method);
		if (!fault)
			fault = rt_check_wrap(method.name, method.body.bytes, method.body.size,
					      method.return_type.size ? method.local_count
								      : RT_IL_NO_RESULT);
		if (fault)
			cr_assert_fail("%s: %s", method.name, fault);
	}
	cr_log_info("%u methods in %s", count, path);
	return count;
}

Test(framework, every_method_of_the_shared_frameworks_survives_and_is_wrapped)
{
	RT_EACH_DOTNET (version)
		cr_expect_gt(check_methods(version,
					   rt_test_format("%s/shared", rt_dotnet_root(version))),
			     100000);
}

/* C# never writes `tail.`; F# does so all the time. */
Test(framework, every_method_of_the_fsharp_library_survives_and_is_wrapped)
{
	const char *path =
		rt_test_format("%s/FSharp/FSharp.Core.dll", rt_dotnet_sdk(RT_NEWEST_DOTNET));
	cr_expect_gt(check_methods(RT_NEWEST_DOTNET, path), 5000);
}

Test(framework, the_opcode_table_is_that_of_the_runtime)
{
	struct rt_il_form *expected = rt_test_keep(calloc(RT_IL_CASE, sizeof(*expected)));
	/* The standard has `no.`, which Reflection.Emit lacks. */
	expected[0xfe19] = (struct rt_il_form){2, 1, RT_IL_IS_PREFIX};
	struct rt_sig_blob rest = dump(RT_NEWEST_DOTNET, NULL);
	for (struct rt_sig_blob rows = take_blob(&rest); rows.size;) {
		struct rt_il_form *form = &expected[take_number(&rows)];
		form->opcode_size = take_number(&rows);
		form->operand_size = take_number(&rows);
		form->traits = take_number(&rows);
	}
	for (unsigned opcode = 0; opcode < RT_IL_CASE; opcode++) {
		struct rt_il_form form = rt_il_form_of(opcode);
		if (memcmp(&form, &expected[opcode], sizeof(form)))
			cr_expect_fail("opcode %#x differs", opcode);
	}
}
