#include "agent-clr/names/method_names.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent-clr/names/holders.h"
#include "agent-clr/patterns.h"
#include "agent-native/managed/managed.h"

struct namer {
	struct rt_text *text;
	struct rt_assembly *assembly;
	struct rt_surroundings around;
	/* Those of the written type, of the written method, and then of local functions. */
	struct rt_type_list arguments;
	uint32_t first_method_argument, first_local_argument;
	/* If not 0, the written method, whose parameters are then spelled. */
	uint32_t holder;
};

struct rt_arity rt_arity_of(struct rt_import *import, uint32_t method)
{
	struct rt_method_row row = rt_metadata_method(import, method, NULL);
	struct rt_sig_reader reader = rt_sig_open(row.signature);
	return (struct rt_arity){rt_metadata_count_type_parameters(import, row.type),
				 rt_sig_read_method(&reader).generic_count};
}

static void add_mark(struct rt_text *text, const char *kind, const char *detail)
{
	rt_text_add(text, " [");
	rt_text_add(text, kind);
	rt_text_add(text, *detail ? " " : "");
	rt_text_add(text, detail);
	rt_text_add(text, "]");
}

static void add_constructor(const struct namer *namer)
{
	struct rt_text *text = namer->text;
	size_t start = text->length;
	rt_spell_type(text, namer->assembly->import, namer->around.written_type,
		      (struct rt_type_list){0});
	const char *dot = strrchr(text->bytes + start, '.');
	if (dot)
		rt_text_remove(text, start, dot + 1 - text->bytes);
	rt_text_cut(text, start + strcspn(text->bytes + start, "`"));
}

static void add_written_method(const struct namer *namer, const char *name)
{
	bool is_static_constructor = strcmp(name, ".cctor") == 0;
	rt_text_add(namer->text, ".");
	if (is_static_constructor || strcmp(name, ".ctor") == 0)
		add_constructor(namer);
	else
		rt_text_add(namer->text, name);
	rt_spell_type_arguments(namer->text, namer->arguments, namer->first_method_argument,
				namer->first_local_argument);
	if (namer->holder)
		rt_spell_parameters(
			namer->text, namer->assembly->import, namer->holder,
			(struct rt_type_list){namer->arguments.names, namer->first_local_argument});
	if (is_static_constructor)
		add_mark(namer->text, "static", "");
}

/* Adds the method that the programmer wrote, and leaves its plain name in `name`. */
static void add_holder(const struct namer *namer, struct rt_text *name)
{
	while (rt_generated_suffix(name->bytes))
		rt_generated_to_holder(name);
	add_written_method(namer, name->bytes);
}

/* Within the mark that was just added. */
static void add_local_arguments(const struct namer *namer)
{
	rt_text_cut(namer->text, namer->text->length - 1);
	rt_spell_type_arguments(namer->text, namer->arguments, namer->first_local_argument,
				namer->arguments.count);
	rt_text_add(namer->text, "]");
}

/* Adds any method, by its name in the metadata. */
static void add_method(const struct namer *namer, const struct rt_text *name)
{
	struct rt_text *text = namer->text;
	struct rt_text part;
	rt_text_cut(&part, 0);
	rt_text_add(&part, name->bytes);
	add_holder(namer, &part);

	const char *suffix = rt_generated_suffix(name->bytes);
	if (!suffix || strcmp(name->bytes, "<Main>$") == 0)
		return;
	if (rt_starts_with(suffix, "b__")) {
		uint32_t number =
			rt_lambda_number(&namer->assembly->lambdas, namer->assembly->import,
					 &namer->around, name->bytes);
		char digits[16];
		snprintf(digits, sizeof(digits), "%u", number);
		add_mark(text, "lambda", number > 1 ? digits : "");
		add_local_arguments(namer);
	} else if (rt_starts_with(suffix, "g__")) {
		const char *local = suffix + strlen("g__");
		rt_text_cut(&part, 0);
		rt_text_add_part(&part, local, strcspn(local, "|"));
		add_mark(text, "local", part.bytes);
		add_local_arguments(namer);
	} else {
		add_mark(text, strcmp(name->bytes, "<Main>") == 0 ? "entry point" : "generated",
			 "");
	}
}

/* What a mark calls a member of a generated type. */
static const char *role_of(const char *member)
{
	if (strcmp(member, ".ctor") == 0)
		return "constructor";
	if (strcmp(member, ".cctor") == 0)
		return "static constructor";
	if (strcmp(member, "MoveNext") == 0)
		return "";
	if (rt_starts_with(member, "<>m__"))
		return member + strlen("<>m__");
	const char *dot = strrchr(member, '.');
	return dot ? dot + 1 : member;
}

static void add_state_machine_member(const struct namer *namer, const char *member)
{
	struct rt_import *import = namer->assembly->import;
	struct rt_text holder;
	rt_text_cut(&holder, 0);
	rt_generated_add_type_name(import, namer->around.state_machine, &holder);
	rt_generated_to_holder(&holder);
	add_method(namer, &holder);

	/* Only an iterator's MoveNext has a result. */
	uint32_t move_next =
		rt_metadata_find_method(import, namer->around.state_machine, "MoveNext");
	struct rt_sig_blob result = {0};
	rt_sig_return_type(rt_metadata_method(import, move_next, NULL).signature, &result);
	add_mark(namer->text, result.size ? "iterator" : "async", role_of(member));
}

static void add_closure_member(const struct namer *namer, const char *member)
{
	struct rt_import *import = namer->assembly->import;
	struct rt_text name;
	rt_text_cut(&name, 0);
	rt_metadata_add_type_name(import, namer->around.closure, &name);
	bool is_closure = rt_starts_with(name.bytes, "<>c");
	/* The lambdas that capture nothing share one closure, which has no single holder. */
	uint32_t lambda = rt_starts_with(name.bytes, "<>c__")
				  ? rt_metadata_find_method(import, namer->around.closure, "<")
				  : 0;
	if (lambda) {
		rt_text_cut(&name, 0);
		rt_metadata_method(import, lambda, &name);
		add_holder(namer, &name);
	}
	add_mark(namer->text, is_closure ? "closure" : "generated", role_of(member));
	add_local_arguments(namer);
}

/* Anonymous types and the like. A `file` type is "<Source>F1A2__Name", but was written. */
static bool is_generated_type(struct rt_import *import, uint32_t type)
{
	struct rt_text name;
	rt_text_cut(&name, 0);
	rt_metadata_add_type_name(import, type, &name);
	const char *suffix = rt_generated_suffix(name.bytes);
	return suffix && *suffix != 'F';
}

static void name_method(struct rt_text *name, struct rt_assembly *assembly, uint32_t method,
			uint32_t holder, struct rt_type_list arguments)
{
	struct rt_import *import = assembly->import;
	struct rt_text member;
	rt_text_cut(&member, 0);
	uint32_t type = rt_metadata_method(import, method, &member).type;
	struct namer namer = {name, assembly, rt_surroundings_of(import, type), arguments,
			      .holder = holder};

	rt_text_cut(name, 0);
	namer.first_method_argument =
		rt_spell_type(name, import, namer.around.written_type, arguments);
	namer.first_local_argument =
		namer.first_method_argument +
		rt_count_holders_parameters(import, method, namer.first_method_argument);
	if (namer.around.state_machine)
		add_state_machine_member(&namer, member.bytes);
	else if (namer.around.closure && !rt_generated_suffix(member.bytes))
		add_closure_member(&namer, member.bytes);
	else
		add_method(&namer, &member);
	if (is_generated_type(import, namer.around.written_type))
		add_mark(name, "generated", "");
}

struct rt_type_list rt_type_parameters_of(struct rt_import *import, uint32_t method,
					  const char *stand_in)
{
	struct rt_text name;
	struct rt_arity arity = rt_arity_of(import, method);
	struct rt_type_list arguments = rt_type_list_new(arity.of_type + arity.of_method);
	for (uint32_t i = 0; i < arguments.count; i++) {
		rt_text_cut(&name, 0);
		if (stand_in)
			rt_text_add(&name, stand_in);
		else if (i < arity.of_type)
			rt_metadata_add_type_parameter(
				import, rt_metadata_method(import, method, NULL).type, i, &name);
		else
			rt_metadata_add_type_parameter(import, method, i - arity.of_type, &name);
		arguments.names[i] = rt_text_take(&name, 0);
	}
	return arguments;
}

void rt_name_definition(struct rt_text *name, struct rt_assembly *assembly, uint32_t method,
			const char *stand_in)
{
	struct rt_type_list arguments = rt_type_parameters_of(assembly->import, method, stand_in);
	name_method(name, assembly, method, 0, arguments);
	rt_type_list_free(&arguments);
}

uint32_t rt_define_method(struct rt_assembly *assembly, uint32_t method, uint32_t holder,
			  struct rt_type_list arguments, const struct rt_method_values *values)
{
	struct rt_text name, signature;
	name_method(&name, assembly, method, 0, arguments);
	name_method(&signature, assembly, method, holder, arguments);
	rt_spell_parameters(&signature, assembly->import, method, arguments);
	uint32_t number =
		rt_managed_define_method(assembly->number, method, name.bytes, signature.bytes);
	if (rt_patterns_want(RT_PATTERN_STACK, name.bytes))
		rt_managed_want_stacks(number);
	if (values && rt_patterns_want(RT_PATTERN_ARGS, name.bytes))
		rt_method_values_tell(values, assembly->import, method, arguments, number);
	return number;
}
