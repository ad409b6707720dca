#include "symbols/values/prototype.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/values/convention.h"
#include "symbols/values/flow.h"
#include "symbols/values/types.h"
#include "symbols/values/uses.h"

enum {
	MOST_ORIGINS = 8
};

struct parameters {
	size_t count;
	Dwarf_Die items[RT_MAX_PARAMETERS];
};

/* What a copy of a function, or one of its parameters, was made from; else itself. */
static Dwarf_Die origin_of(Dwarf_Die *die)
{
	Dwarf_Die origin = *die;
	Dwarf_Attribute attribute;
	for (int step = 0; step < MOST_ORIGINS; step++) {
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute),
				       &origin))
			break;
	}
	return origin;
}

bool rt_prototype_is_shared(Dwarf_Die *one, Dwarf_Die *other)
{
	return origin_of(one).addr == origin_of(other).addr;
}

static void add_if_parameter(struct parameters *list, Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_formal_parameter && list->count < RT_MAX_PARAMETERS)
		list->items[list->count++] = *die;
}

static void list_parameters(Dwarf_Die *function, struct parameters *out)
{
	out->count = 0;
	RT_EACH_CHILD (child, function) {
		add_if_parameter(out, &child);
		if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		RT_EACH_CHILD (packed, &child)
			add_if_parameter(out, &packed);
	}
}

/* Some variants of a constructor or destructor have parameters that only the compiler knows. */
static bool is_hidden(struct parameters *declared, size_t index)
{
	return index && rt_die_flag(&declared->items[index], DW_AT_artificial);
}

bool rt_prototype_is_known(Dwarf_Die *function)
{
	Dwarf_Die origin = origin_of(function), unit;
	if (dwarf_hasattr_integrate(&origin, DW_AT_prototyped) ||
	    dwarf_hasattr_integrate(&origin, DW_AT_type))
		return true;
	RT_EACH_CHILD (child, &origin) {
		if (dwarf_hasattr(&child, DW_AT_type))
			return true;
	}
	if (!dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	RT_EACH_CHILD (child, &unit) {
		if (dwarf_tag(&child) == DW_TAG_base_type)
			return true;
	}
	return false;
}

struct rt_error *rt_prototype_describe(Dwarf_Die *function, struct rt_signature *out)
{
	Dwarf_Die origin = origin_of(function), type;
	struct parameters declared;
	list_parameters(&origin, &declared);
	for (size_t i = 0; i < declared.count; i++) {
		if (!is_hidden(&declared, i))
			RT_TRY(rt_type_describe(&declared.items[i],
						dwarf_diename(&declared.items[i]) ?: "",
						&out->parts[RT_ARGUMENTS]));
	}
	return rt_plain_type_of(&origin, &type)
		       ? rt_type_describe(&origin, "", &out->parts[RT_RESULT])
		       : NULL;
}

/* What the debug information says of a parameter at the function's entry. */
struct testimony {
	enum {
		SILENT,
		/* It is somewhere, but only later. */
		LATER,
		/* In the function's own frame, or in its caller's. */
		IN_FRAME,
		IN_CALLERS_FRAME,
		/* In `number`, or is computed from it. */
		IN_REGISTER,
		FROM_REGISTER,
	} says;
	unsigned number;
	/* From gcc, for either frame: where it is, by the stack pointer at the entry. */
	struct rt_value_place slot;
};

static struct testimony read_expression(const Dwarf_Op *ops, size_t count, bool is_gcc)
{
	if (ops->atom == DW_OP_fbreg && is_gcc)
		return (struct testimony){
			.says = (int64_t)ops->number >= 0 ? IN_CALLERS_FRAME : IN_FRAME,
			.slot = rt_in_memory(RT_RSP,
					     (int32_t)ops->number + (int64_t)sizeof(uint64_t))};
	if (ops->atom == DW_OP_fbreg || ops->atom == DW_OP_breg0 + RT_RSP ||
	    ops->atom == DW_OP_breg0 + RT_RBP)
		return (struct testimony){.says = IN_FRAME};
	bool is_based = ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31;
	unsigned number = ops->atom - (is_based ? DW_OP_breg0 : DW_OP_reg0);
	if (number >= RT_REGISTERS || !rt_convention_rank(number))
		return (struct testimony){.says = LATER};
	return (struct testimony){.says = !is_based && count == 1 ? IN_REGISTER : FROM_REGISTER,
				  .number = number};
}

/* For a list that begins late: where it says that the value is what a register had at the entry. */
static struct testimony recall(Dwarf_Attribute *location)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(location, at, &base, &start, &end, &ops, &count)) > 0;) {
		Dwarf_Attribute inner;
		if (count == 2 && ops[1].atom == DW_OP_stack_value &&
		    (ops->atom == DW_OP_entry_value || ops->atom == DW_OP_GNU_entry_value) &&
		    !dwarf_getlocation_attr(location, ops, &inner) &&
		    !dwarf_getlocation(&inner, &ops, &count) && count == 1)
			return read_expression(ops, count, false);
	}
	return (struct testimony){.says = LATER};
}

/* By its first location: a later one at the same address follows an assignment. */
static struct testimony hear(Dwarf_Die *parameter, uint64_t entry, bool is_gcc)
{
	Dwarf_Attribute location;
	if (!parameter || !dwarf_attr(parameter, DW_AT_location, &location))
		return (struct testimony){0};
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_getlocations(&location, 0, &base, &start, &end, &ops, &count) <= 0 || !count)
		return (struct testimony){0};
	struct testimony first = read_expression(ops, count, is_gcc);
	return start <= entry || first.says == IN_FRAME ? first : recall(&location);
}

struct suspect {
	/* Where the ABI would have it. */
	struct rt_value_places expected;
	struct testimony testimony;
	/* A function with no prototype gets a float as a double. */
	bool is_promoted;
	/* See rt_convention.is_in_doubt. */
	bool needs_proof;
};

struct inquest {
	struct rt_image *image;
	const struct rt_code *code;
	bool is_gcc, keeps_convention;
	size_t count;
	struct suspect suspects[RT_MAX_VALUES];
};

static bool is_c_or_cxx(int language, bool *is_c)
{
	*is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
		language == DW_LANG_C11;
	return *is_c || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static bool is_clone(const char *symbol)
{
	return strstr(symbol, ".isra") || strstr(symbol, ".constprop") ||
	       strstr(symbol, ".specialized") || strstr(symbol, ".simdclone");
}

static Dwarf_Die *find_copy(struct parameters *copies, Dwarf_Die *declared)
{
	for (size_t i = 0; i < copies->count; i++) {
		if (origin_of(&copies->items[i]).addr == declared->addr)
			return &copies->items[i];
	}
	return NULL;
}

static bool is_float(Dwarf_Die *parameter)
{
	Dwarf_Die type;
	return rt_plain_type_of(parameter, &type) && dwarf_bytesize(&type) == sizeof(float) &&
	       rt_die_number(&type, DW_AT_encoding, 0) == DW_ATE_float;
}

/* Gives where the ABI would have the result. */
static struct rt_value_places gather(struct inquest *inquest, Dwarf_Die *function, uint64_t entry,
				     bool is_c)
{
	Dwarf_Die origin = origin_of(function);
	struct parameters declared, copies;
	list_parameters(&origin, &declared);
	list_parameters(function, &copies);
	bool promotes = is_c && !rt_die_flag(&origin, DW_AT_prototyped);
	struct rt_convention convention = {.is_gcc = inquest->is_gcc};
	struct rt_value_places result = rt_convention_begin(&convention, &origin);
	for (size_t i = 0; i < declared.count && inquest->count < RT_MAX_VALUES; i++) {
		Dwarf_Die *parameter = &declared.items[i], *copy = find_copy(&copies, parameter);
		if (is_hidden(&declared, i) && !copy)
			continue;
		struct rt_value_places expected = rt_convention_next(&convention, parameter);
		if (!is_hidden(&declared, i))
			inquest->suspects[inquest->count++] = (struct suspect){
				expected, hear(copy, entry, inquest->is_gcc),
				promotes && is_float(parameter), convention.is_in_doubt};
	}
	return result;
}

static bool is_confirmed(const struct suspect *suspect)
{
	const struct rt_value_place *expected = suspect->expected.halves;
	return suspect->testimony.says >= IN_REGISTER && expected->form == RT_IN_REGISTER &&
	       expected->base == suspect->testimony.number;
}

static bool is_proven(const struct inquest *inquest, const struct suspect *suspect)
{
	const struct rt_value_place slot = suspect->testimony.slot;
	return is_confirmed(suspect) ||
	       (slot.form && rt_flow_stores(inquest->code->file, inquest->code->start,
					    suspect->expected.halves[0], slot));
}

/* As under gcc's ms_abi, which leaves no other mark. */
static bool is_contradicted(const struct suspect *suspect)
{
	if (suspect->testimony.says == IN_CALLERS_FRAME)
		return suspect->expected.halves[0].form == RT_IN_REGISTER;
	return suspect->testimony.says == IN_REGISTER && suspect->expected.halves[0].form &&
	       !is_confirmed(suspect);
}

/* Any convention fills its registers in order. Else the function's first act was to assign. */
static bool registers_are_in_order(const struct inquest *inquest)
{
	unsigned last[2] = {0};
	for (size_t i = 0; i < inquest->count; i++) {
		const struct testimony *testimony = &inquest->suspects[i].testimony;
		if (testimony->says != IN_REGISTER)
			continue;
		unsigned *before = &last[testimony->number >= RT_XMM0];
		if (rt_convention_rank(testimony->number) <= *before)
			return false;
		*before = rt_convention_rank(testimony->number);
	}
	return true;
}

/*
 * gcc keeps to the ABI in all but its clones. clang lets callers pass nothing for an argument that
 * is not used, and changes a static function without saying so: it needs evidence.
 */
static void judge(const struct inquest *inquest, struct rt_value_places *out)
{
	bool are_in_order = registers_are_in_order(inquest), has_shifted = false;
	for (size_t i = 0; i < inquest->count; i++) {
		const struct suspect *suspect = &inquest->suspects[i];
		const struct rt_value_place expected = suspect->expected.halves[0];
		bool is_located = is_confirmed(suspect) || suspect->testimony.says == IN_FRAME;
		has_shifted |= !inquest->is_gcc && (is_contradicted(suspect) ||
						    (!is_located && inquest->code->is_local));
		bool follows_abi = inquest->keeps_convention && expected.form && !has_shifted &&
				   (!suspect->needs_proof || is_proven(inquest, suspect));
		if (suspect->is_promoted)
			continue;
		if (!follows_abi && suspect->testimony.says == IN_REGISTER && are_in_order)
			out[i].halves[0] = rt_in_register(suspect->testimony.number);
		else if (follows_abi && (inquest->is_gcc || is_located ||
					 rt_code_reads(inquest->image, inquest->code, expected)))
			out[i] = suspect->expected;
	}
}

/* From version 15, clang marks a function whose unused result it has dropped. */
static bool drops_results_silently(const char *producer)
{
	enum {
		FIRST_TO_MARK = 15
	};
	const char *version = producer ? strstr(producer, "clang version ") : NULL;
	return version && strtol(version + strlen("clang version "), NULL, 10) < FIRST_TO_MARK;
}

void rt_prototype_locate(struct rt_image *image, struct rt_code *code,
			 struct rt_prototype_places *out)
{
	*out = (struct rt_prototype_places){0};
	Dwarf_Die *function = &code->function;
	Dwarf_Die origin = origin_of(function), unit;
	/* A part that was split off begins after the function has, and need not give its result. */
	if (strstr(code->symbol, ".part") || !dwarf_diecu(&origin, &unit, NULL, NULL))
		return;
	Dwarf_Die own_unit;
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(
		dwarf_diecu(function, &own_unit, NULL, NULL), DW_AT_producer, &attribute));
	bool is_c;
	/* What dwz has moved to a shared unit has no language. */
	int language = dwarf_srclang(dwarf_hasattr(&unit, DW_AT_language) ? &unit : &own_unit);
	struct inquest inquest = {
		.is_gcc = producer && !strncmp(producer, "GNU ", strlen("GNU ")),
		.image = image,
		.code = code,
		.keeps_convention = is_c_or_cxx(language, &is_c) && !is_clone(code->symbol) &&
				    rt_die_number(function, DW_AT_calling_convention,
						  DW_CC_normal) == DW_CC_normal,
	};
	struct rt_value_places result = gather(&inquest, function, code->start, is_c);
	for (size_t i = 0; inquest.is_gcc && i < inquest.count; i++)
		inquest.keeps_convention &= !is_contradicted(&inquest.suspects[i]);
	judge(&inquest, out->arguments);
	if (inquest.keeps_convention)
		out->result = result;
	out->may_drop_result = code->is_local && drops_results_silently(producer);
}
