#include "agent-clr/names/type_names.h"

#include <stdlib.h>

/* Types nest, and each descent here is bounded. NOLINTBEGIN(misc-no-recursion) */

static const struct {
	uint8_t element;
	const char *full_name, *keyword;
} keywords[] = {
	{RT_SIG_VOID, "System.Void", "void"},
	{RT_SIG_BOOLEAN, "System.Boolean", "bool"},
	{RT_SIG_CHAR, "System.Char", "char"},
	{RT_SIG_I1, "System.SByte", "sbyte"},
	{RT_SIG_U1, "System.Byte", "byte"},
	{RT_SIG_I2, "System.Int16", "short"},
	{RT_SIG_U2, "System.UInt16", "ushort"},
	{RT_SIG_I4, "System.Int32", "int"},
	{RT_SIG_U4, "System.UInt32", "uint"},
	{RT_SIG_I8, "System.Int64", "long"},
	{RT_SIG_U8, "System.UInt64", "ulong"},
	{RT_SIG_R4, "System.Single", "float"},
	{RT_SIG_R8, "System.Double", "double"},
	{RT_SIG_STRING, "System.String", "string"},
	{RT_SIG_I, "System.IntPtr", "nint"},
	{RT_SIG_U, "System.UIntPtr", "nuint"},
	{RT_SIG_OBJECT, "System.Object", "object"},
	{RT_SIG_TYPEDBYREF, "System.TypedReference", "System.TypedReference"},
	{RT_SIG_VALUETYPE, "System.Decimal", "decimal"},
};

enum {
	KEYWORD_COUNT = sizeof(keywords) / sizeof(*keywords),
	MAX_ARRAY_RANK = 32,
};

struct rt_type_list rt_type_list_new(uint32_t count)
{
	char **names = count ? calloc(count, sizeof(*names)) : NULL;
	return (struct rt_type_list){names, names ? count : 0};
}

void rt_type_list_free(struct rt_type_list *list)
{
	for (uint32_t i = 0; i < list->count; i++)
		free(list->names[i]);
	free(list->names);
}

static const char *argument_at(struct rt_type_list list, uint32_t index)
{
	return index < list.count && list.names[index] ? list.names[index] : "?";
}

void rt_spell_type_arguments(struct rt_text *text, struct rt_type_list list, uint32_t first,
			     uint32_t end)
{
	for (uint32_t i = first; i < end; i++) {
		rt_text_add(text, i == first ? "<" : ", ");
		rt_text_add(text, argument_at(list, i));
	}
	if (first < end)
		rt_text_add(text, ">");
}

/* "<Program>F9A1__Local" becomes "Local", "<>f__AnonymousType0" "AnonymousType0", "<A>" "A". */
static void drop_compiler_prefix(struct rt_text *text, size_t start)
{
	const char *open = strchr(text->bytes + start, '<');
	const char *close = open ? strchr(open, '>') : NULL;
	if (!close)
		return;
	const char *separator = strstr(close, "__");
	if (separator) {
		rt_text_remove(text, open - text->bytes, separator + 2 - text->bytes);
	} else if (!close[1]) {
		rt_text_cut(text, text->length - 1);
		rt_text_remove(text, open - text->bytes, open + 1 - text->bytes);
	}
}

static uint32_t spell_nested(struct rt_text *text, struct rt_import *import, uint32_t type,
			     struct rt_type_list arguments, unsigned depth)
{
	uint32_t used = 0;
	uint32_t outer = depth < RT_MAX_NESTING ? rt_metadata_enclosing_type(import, type) : 0;
	if (outer) {
		used = spell_nested(text, import, outer, arguments, depth + 1);
		rt_text_add(text, ".");
	}
	size_t start = text->length;
	rt_metadata_add_type_name(import, type, text);
	if (!outer)
		drop_compiler_prefix(text, start);

	const char *arity = strrchr(text->bytes + start, '`');
	unsigned long own = arity ? strtoul(arity + 1, NULL, 10) : 0;
	if (!own || own > arguments.count - used)
		return used;
	rt_text_cut(text, arity - text->bytes);
	rt_spell_type_arguments(text, arguments, used, used + own);
	return used + own;
}

uint32_t rt_spell_type(struct rt_text *text, struct rt_import *import, uint32_t type,
		       struct rt_type_list arguments)
{
	return spell_nested(text, import, type, arguments, 0);
}

void rt_spell_use(struct rt_text *text, struct rt_import *import, uint32_t type,
		  struct rt_type_list arguments)
{
	size_t start = text->length;
	uint32_t used = rt_spell_type(text, import, type, arguments);
	rt_spell_type_arguments(text, arguments, used, arguments.count);
	if (rt_starts_with(text->bytes + start, "System.Nullable<")) {
		rt_text_cut(text, start);
		rt_text_add(text, argument_at(arguments, 0));
		rt_text_add(text, "?");
	}
	for (size_t i = 0; i < KEYWORD_COUNT; i++) {
		if (strcmp(text->bytes + start, keywords[i].full_name) == 0) {
			rt_text_cut(text, start);
			rt_text_add(text, keywords[i].keyword);
		}
	}
}

/* C# writes the outer array first: int[][,] is an array of int[,]. */
void rt_spell_array(struct rt_text *text, size_t element_start, uint32_t rank)
{
	size_t end = text->length;
	while (end > element_start && strchr("[,]", text->bytes[end - 1]))
		end--;
	char *inner = rt_text_take(text, end);
	rt_text_add(text, "[");
	for (uint32_t i = 1; i < rank && i < MAX_ARRAY_RANK; i++)
		rt_text_add(text, ",");
	rt_text_add(text, "]");
	rt_text_add(text, inner ? inner : "");
	free(inner);
}

struct speller {
	struct rt_text *text;
	struct rt_import *import;
	struct rt_sig_reader reader;
	struct rt_type_list arguments;
	uint32_t first_method_argument;
};

static void spell_next(struct speller *speller);

static void spell_instantiation(struct speller *speller)
{
	rt_sig_read_byte(&speller->reader);
	uint32_t type = rt_sig_read_token(&speller->reader);
	struct rt_type_list arguments = rt_type_list_new(rt_sig_read_number(&speller->reader));
	size_t start = speller->text->length;
	for (uint32_t i = 0; i < arguments.count; i++) {
		spell_next(speller);
		arguments.names[i] = rt_text_take(speller->text, start);
	}
	rt_spell_use(speller->text, speller->import, type, arguments);
	rt_type_list_free(&arguments);
}

static void spell_function_pointer(struct speller *speller)
{
	struct rt_sig_method method = rt_sig_read_method(&speller->reader);
	unsigned kind = method.convention & RT_SIG_KIND_MASK;
	bool is_unmanaged = kind && kind != RT_SIG_KIND_VARARG;
	rt_text_add(speller->text, is_unmanaged ? "delegate* unmanaged<" : "delegate*<");
	size_t start = speller->text->length;
	spell_next(speller);
	char *result = rt_text_take(speller->text, start);
	for (uint32_t i = 0; i < method.parameter_count; i++) {
		spell_next(speller);
		rt_text_add(speller->text, ", ");
	}
	rt_text_add(speller->text, result ? result : "?");
	rt_text_add(speller->text, ">");
	free(result);
}

static const char *keyword_of(uint8_t element)
{
	for (size_t i = 0; i < KEYWORD_COUNT; i++) {
		if (keywords[i].element == element)
			return keywords[i].keyword;
	}
	return "?";
}

uint8_t rt_element_of_keyword(const char *type)
{
	for (size_t i = 0; i < KEYWORD_COUNT; i++) {
		if (strcmp(keywords[i].keyword, type) == 0)
			return keywords[i].element;
	}
	return 0;
}

/* rt_sig_skip_type() has passed the type, so its depth and its counts are sane. */
static void spell_next(struct speller *speller)
{
	struct rt_sig_reader *reader = &speller->reader;
	struct rt_text *text = speller->text;
	size_t start = text->length;
	rt_sig_skip_modifiers(reader);
	uint8_t element = rt_sig_read_byte(reader);
	switch (element) {
	case RT_SIG_BYREF:
		rt_text_add(text, "ref ");
		spell_next(speller);
		break;
	case RT_SIG_PTR:
		spell_next(speller);
		rt_text_add(text, "*");
		break;
	case RT_SIG_SZARRAY:
	case RT_SIG_ARRAY:
		spell_next(speller);
		rt_spell_array(text, start,
			       element == RT_SIG_ARRAY ? rt_sig_read_array_shape(reader) : 1);
		break;
	case RT_SIG_CLASS:
	case RT_SIG_VALUETYPE:
		rt_spell_use(text, speller->import, rt_sig_read_token(reader),
			     (struct rt_type_list){0});
		break;
	case RT_SIG_VAR:
	case RT_SIG_MVAR: {
		uint32_t first = element == RT_SIG_MVAR ? speller->first_method_argument : 0;
		uint32_t index = first + rt_sig_read_number(reader);
		rt_text_add(text, argument_at(speller->arguments, index));
		break;
	}
	case RT_SIG_GENERICINST:
		spell_instantiation(speller);
		break;
	case RT_SIG_FNPTR:
		spell_function_pointer(speller);
		break;
	default:
		rt_text_add(text, keyword_of(element));
	}
}

void rt_spell_next_type(struct rt_text *text, struct rt_import *import,
			struct rt_sig_reader *reader, struct rt_type_list arguments,
			uint32_t of_method)
{
	struct speller speller = {text, import, *reader, arguments, arguments.count - of_method};
	rt_sig_skip_type(reader);
	if (!reader->error)
		spell_next(&speller);
}

void rt_spell_parameters(struct rt_text *text, struct rt_import *import, uint32_t method,
			 struct rt_type_list arguments)
{
	struct rt_sig_reader reader =
		rt_sig_open(rt_metadata_method(import, method, NULL).signature);
	struct rt_sig_method head = rt_sig_read_method(&reader);
	rt_sig_skip_type(&reader);
	rt_text_add(text, "(");
	for (uint32_t i = 0; i < head.parameter_count && !reader.error; i++) {
		rt_text_add(text, i ? ", " : "");
		rt_sig_skip_modifiers(&reader);
		if (rt_sig_peek(&reader) == RT_SIG_BYREF) {
			rt_sig_read_byte(&reader);
			rt_text_add(text, rt_metadata_reference_keyword(import, method, i + 1));
			rt_text_add(text, " ");
		}
		rt_spell_next_type(text, import, &reader, arguments, head.generic_count);
	}
	rt_text_add(text, ")");
}

/* NOLINTEND(misc-no-recursion) */
