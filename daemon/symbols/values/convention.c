#include "symbols/values/convention.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/values/types.h"

/* Types nest, and `steps_left` bounds the descent. NOLINTBEGIN(misc-no-recursion) */

enum {
	WORD = sizeof(uint64_t),
	MOST_REGISTER_BYTES = 2 * WORD,
	VECTOR_REGISTERS = 8,
	MOST_DEPTH = 64,
	MOST_STEPS = 1 << 16,
	MOST_STACK_BYTES = 1 << 20,
};

static const uint8_t integer_registers[] = {RT_RDI, RT_RSI, RT_RDX, RT_RCX, RT_R8, RT_R9};

/* Where two meet in one word, the greater wins. */
enum word_class {
	EMPTY,
	VECTOR,
	INTEGER,
	X87
};

struct shape {
	uint64_t size, alignment;
	enum word_class words[2];
	bool is_class, is_misaligned;
	/* A C++ class that cannot be copied as bytes: its address is passed in its place. */
	bool is_indirect;
	bool is_unknown;
	unsigned depth, steps_left;
};

static void mark(struct shape *shape, uint64_t offset, uint64_t size, enum word_class class)
{
	for (uint64_t word = offset / WORD; word < 2 && word * WORD < offset + size; word++)
		shape->words[word] = MAX(shape->words[word], class);
}

static void add_scalar(struct shape *shape, uint64_t offset, uint64_t size, uint64_t alignment,
		       enum word_class class)
{
	shape->is_unknown |= !alignment;
	shape->is_misaligned |= alignment && offset % alignment;
	shape->alignment = MAX(shape->alignment, alignment);
	mark(shape, offset, size, class);
}

static void add_base_type(struct shape *shape, Dwarf_Die *type, uint64_t offset, uint64_t size)
{
	uint64_t encoding = rt_die_number(type, DW_AT_encoding, 0);
	uint64_t element = encoding == DW_ATE_complex_float ? size / 2 : size;
	if (encoding != DW_ATE_float && encoding != DW_ATE_complex_float) {
		shape->is_unknown |= encoding == DW_ATE_decimal_float || encoding > DW_ATE_UTF;
		add_scalar(shape, offset, size, size, INTEGER);
	} else if (rt_type_is_x87(type)) {
		add_scalar(shape, offset, size, size, X87);
	} else {
		shape->is_unknown |= element > WORD;
		add_scalar(shape, offset, size, element, VECTOR);
	}
}

/* A template's constructor may or may not be named with its arguments. */
static bool is_named_after(const char *method, const char *class)
{
	size_t length = strcspn(class, "<");
	return !strncmp(method, class, length) && !method[length];
}

/* How a method's parameters after `this` refer to its class. */
struct self_reference {
	/* The first is a reference to a class of that name. */
	bool exists, is_rvalue;
	/* It may be a namesake, or others follow, and DWARF does not say if they have defaults. */
	bool is_doubtful;
};

static struct self_reference self_reference_of(Dwarf_Die *method, Dwarf_Die *class)
{
	struct self_reference found = {0};
	RT_EACH_CHILD (child, method) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    rt_die_flag(&child, DW_AT_artificial))
			continue;
		if (found.exists) {
			found.is_doubtful = true;
			break;
		}
		Dwarf_Die type;
		int tag = rt_plain_type_of(&child, &type) ? dwarf_tag(&type) : 0;
		bool is_rvalue = tag == DW_TAG_rvalue_reference_type;
		if ((tag != DW_TAG_reference_type && !is_rvalue) ||
		    !rt_plain_type_of(&type, &type) ||
		    strcmp(dwarf_diename(&type) ?: "", dwarf_diename(class) ?: "") != 0)
			break;
		found = (struct self_reference){true, is_rvalue, type.addr != class->addr};
	}
	return found;
}

/* gcc does not say how a class is passed. */
static void judge_methods(struct shape *shape, Dwarf_Die *class)
{
	bool is_copied_or_moved = false, has_move_assignment = false;
	RT_EACH_CHILD (method, class) {
		if (dwarf_tag(&method) != DW_TAG_subprogram ||
		    rt_die_flag(&method, DW_AT_artificial))
			continue;
		const char *name = dwarf_diename(&method) ?: "";
		const struct self_reference self = self_reference_of(&method, class);
		has_move_assignment |= self.is_rvalue && !strcmp(name, "operator=");
		bool copies = self.exists && is_named_after(name, dwarf_diename(class) ?: "");
		if (*name != '~' && !copies)
			continue;
		is_copied_or_moved |= copies;
		if (rt_die_flag(&method, DW_AT_deleted) || self.is_doubtful)
			shape->is_unknown = true;
		else if (rt_die_number(&method, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class)
			shape->is_indirect = true;
	}
	/* That deletes the constructor which it would have had. */
	shape->is_unknown |= has_move_assignment && !is_copied_or_moved;
}

static void add_type_of(struct shape *shape, Dwarf_Die *owner, uint64_t offset);

static void add_member(struct shape *shape, Dwarf_Die *member, uint64_t offset)
{
	offset += rt_die_number(member, DW_AT_data_member_location, 0);
	uint64_t bits = rt_die_number(member, DW_AT_bit_size, 0);
	if (!bits) {
		add_type_of(shape, member, offset);
		return;
	}
	uint64_t first = rt_die_number(member, DW_AT_data_bit_offset, 0);
	mark(shape, offset + (first / 8), ((first % 8) + bits + 7) / 8, INTEGER);
}

static void add_class(struct shape *shape, Dwarf_Die *class, uint64_t offset)
{
	shape->is_class = true;
	uint64_t stated = rt_die_number(class, DW_AT_calling_convention, 0);
	/* clang often only declares this one. */
	bool is_string =
		!strncmp(dwarf_diename(class) ?: "", "basic_string<", strlen("basic_string<"));
	shape->is_indirect |= stated == DW_CC_pass_by_reference || is_string;
	const bool was_indirect = shape->is_indirect;
	shape->is_unknown |= dwarf_hasattr(class, DW_AT_declaration);
	RT_EACH_CHILD (child, class) {
		int tag = dwarf_tag(&child);
		shape->is_indirect |= rt_die_number(&child, DW_AT_virtuality, 0) != 0;
		if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			add_member(shape, &child, offset);
	}
	if (stated == DW_CC_pass_by_value)
		shape->is_indirect = was_indirect;
	if (!stated)
		judge_methods(shape, class);
}

static void add_array(struct shape *shape, Dwarf_Die *array, uint64_t offset, uint64_t size)
{
	Dwarf_Die element;
	Dwarf_Word stride;
	if (dwarf_hasattr(array, DW_AT_GNU_vector) || !size || !rt_plain_type_of(array, &element) ||
	    dwarf_aggregate_size(&element, &stride) || !stride) {
		shape->is_unknown = true;
		return;
	}
	for (uint64_t at = 0; at < MIN(size, MOST_REGISTER_BYTES); at += stride)
		add_type_of(shape, array, offset + at);
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Die member;
	Dwarf_Word size = 0;
	if (dwarf_tag(type) == DW_TAG_unspecified_type)
		return WORD;
	if (dwarf_tag(type) == DW_TAG_ptr_to_member_type)
		return rt_plain_type_of(type, &member) &&
				       dwarf_tag(&member) == DW_TAG_subroutine_type
			       ? 2 * WORD
			       : WORD;
	dwarf_aggregate_size(type, &size);
	return size;
}

static void add_type_of(struct shape *shape, Dwarf_Die *owner, uint64_t offset)
{
	Dwarf_Die type;
	if (!shape->steps_left || shape->depth == MOST_DEPTH || !rt_plain_type_of(owner, &type)) {
		shape->is_unknown = true;
		return;
	}
	shape->steps_left--;
	uint64_t size = size_of(&type);
	if (!shape->depth++)
		shape->size = size;
	shape->alignment = MAX(shape->alignment, rt_die_number(&type, DW_AT_alignment, 0));
	switch (dwarf_tag(&type)) {
	case DW_TAG_base_type:
		add_base_type(shape, &type, offset, size);
		break;
	case DW_TAG_enumeration_type:
		add_scalar(shape, offset, size, size, INTEGER);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_ptr_to_member_type:
	case DW_TAG_unspecified_type:
		add_scalar(shape, offset, size, WORD, INTEGER);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		add_class(shape, &type, offset);
		break;
	case DW_TAG_array_type:
		add_array(shape, &type, offset, size);
		break;
	default:
		shape->is_unknown = true;
	}
	shape->depth--;
}

/* NOLINTEND(misc-no-recursion) */

static struct shape shape_of(Dwarf_Die *owner)
{
	struct shape shape = {.alignment = WORD, .steps_left = MOST_STEPS};
	add_type_of(&shape, owner, 0);
	if (shape.is_indirect)
		return (struct shape){WORD, WORD, {INTEGER}, .is_indirect = true};
	/* Compilers differ on a word that holds only padding, or fields with no name. */
	bool has_padding_word = shape.size > WORD && (!shape.words[0] || !shape.words[1]);
	/* And on a large class that holds no data. */
	bool may_be_empty = !shape.words[0] && !shape.words[1];
	shape.is_unknown |=
		shape.size > MOST_STACK_BYTES || shape.alignment > MOST_STACK_BYTES ||
		(has_padding_word && (shape.size <= MOST_REGISTER_BYTES || may_be_empty));
	return shape;
}

static bool is_in_memory(const struct shape *shape)
{
	return shape->size > MOST_REGISTER_BYTES || shape->is_misaligned;
}

struct rt_value_places rt_convention_begin(struct rt_convention *convention, Dwarf_Die *function)
{
	struct rt_value_places result = {0};
	Dwarf_Die type;
	if (!rt_plain_type_of(function, &type))
		return result;
	struct shape shape = shape_of(function);
	bool has_x87 = shape.words[0] == X87 && !is_in_memory(&shape);
	if (shape.is_unknown || (has_x87 && !rt_type_is_x87(&type))) {
		convention->is_lost = true;
	} else if (shape.is_indirect || is_in_memory(&shape)) {
		/* The caller says where it is to go. */
		convention->integers++;
	} else if (has_x87) {
		result.halves[0] = result.halves[1] = rt_in_register(RT_ST0);
	} else {
		result.halves[0] = rt_in_register(shape.words[0] == VECTOR ? RT_XMM0 : RT_RAX);
		result.halves[1] = rt_in_register(RT_RDX);
	}
	return result;
}

static bool take_registers(struct rt_convention *convention, const struct shape *shape,
			   struct rt_value_places *out)
{
	struct rt_convention after = *convention;
	for (size_t i = 0; i < 2; i++) {
		if (shape->words[i] == INTEGER && after.integers < sizeof(integer_registers))
			out->halves[i] = rt_in_register(integer_registers[after.integers++]);
		else if (shape->words[i] == VECTOR && after.vectors < VECTOR_REGISTERS)
			out->halves[i] = rt_in_register(RT_XMM0 + after.vectors++);
		else if (shape->words[i])
			return false;
	}
	*convention = after;
	return true;
}

/*
 * Of an argument on the stack. DWARF does not say that a struct is packed, and so needs no padding.
 * clang may split an __int128 between the last register and the stack, or leave it unaligned.
 */
static bool is_doubtful(const struct rt_convention *convention, const struct shape *shape,
			bool needs_padding)
{
	bool is_wide_integer = shape->size == MOST_REGISTER_BYTES &&
			       shape->alignment == MOST_REGISTER_BYTES &&
			       shape->words[0] == INTEGER;
	if (!convention->is_gcc && is_wide_integer)
		return needs_padding || convention->integers < sizeof(integer_registers);
	return needs_padding && shape->is_class;
}

struct rt_value_places rt_convention_next(struct rt_convention *convention, Dwarf_Die *parameter)
{
	struct rt_value_places places = {0};
	struct shape shape = shape_of(parameter);
	convention->is_lost |= shape.is_unknown;
	convention->is_in_doubt |=
		convention->is_gcc && shape.is_class && shape.size && !is_in_memory(&shape) &&
		(shape.words[0] != INTEGER || (shape.size > WORD && shape.words[1] != INTEGER));
	if (convention->is_lost ||
	    (!is_in_memory(&shape) && take_registers(convention, &shape, &places)))
		return places;
	int64_t start = (int64_t)roundup((uint64_t)convention->stack_bytes, shape.alignment);
	convention->is_lost = is_doubtful(convention, &shape, start != convention->stack_bytes);
	if (convention->is_lost)
		return (struct rt_value_places){0};
	convention->stack_bytes = start + (int64_t)roundup(shape.size, WORD);
	/* The return address comes first. */
	for (int64_t i = 0; i < 2; i++)
		places.halves[i] = rt_in_memory(RT_RSP, start + (WORD * (1 + i)));
	return places;
}

unsigned rt_convention_rank(unsigned register_number)
{
	if (register_number - RT_XMM0 < VECTOR_REGISTERS)
		return register_number - RT_XMM0 + 1;
	const uint8_t *found =
		memchr(integer_registers, (int)register_number, sizeof(integer_registers));
	return found ? (unsigned)(found - integer_registers) + 1 : 0;
}
