#include "analyze/value_words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

RT_PRINTF(1) static struct rt_value_text text_of(const char *format, ...)
{
	struct rt_value_text made;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(made.text, sizeof(made.text), format, arguments);
	va_end(arguments);
	return made;
}

static bool is_signed(const struct rt_parameter *parameter)
{
	return parameter->kind == RT_VALUE_SIGNED ||
	       (parameter->kind == RT_VALUE_CHARACTER && parameter->size == 1);
}

static struct rt_value_text integer_text(const struct rt_value *value)
{
	const unsigned unused_bits = 128 - (8 * value->parameter->size);
	unsigned __int128 rest = ((unsigned __int128)value->words[1] << 64 | value->words[0])
				 << unused_bits;
	bool is_negative = is_signed(value->parameter) && rest >> 127;
	rest = (is_negative ? -rest : rest) >> unused_bits;
	char digits[48], *first = digits + sizeof(digits);
	*--first = '\0';
	do {
		*--first = (char)('0' + (rest % 10));
	} while (rest /= 10);
	if (is_negative)
		*--first = '-';
	struct rt_value_text made;
	memcpy(made.text, first, (size_t)(digits + sizeof(digits) - first));
	return made;
}

static const char *enumerator_of(const struct rt_value *value)
{
	const unsigned unused_bits = 64 - (8 * MIN(value->parameter->size, sizeof(uint64_t)));
	if (value->parameter->size > sizeof(uint64_t))
		return NULL;
	RT_VECTOR_EACH (enumerator, &value->parameter->enumerators) {
		if (!((enumerator->value ^ value->words[0]) << unused_bits))
			return enumerator->name;
	}
	return NULL;
}

static long double real_of(const struct rt_value *value)
{
	enum {
		X87_SIGN = 0x8000,
		X87_EXPONENT = 0x7fff,
		X87_BIAS = 16383 + 63
	};
	union {
		uint64_t word;
		float single;
		double twice;
	} bits = {value->words[0]};
	if (value->parameter->size <= sizeof(double))
		return value->parameter->size == sizeof(float) ? bits.single : bits.twice;
	int exponent = (int)(value->words[1] & X87_EXPONENT);
	long double magnitude = ldexpl((long double)bits.word, MAX(exponent, 1) - X87_BIAS);
	if (exponent == X87_EXPONENT)
		magnitude = bits.word << 1 ? NAN : INFINITY;
	return value->words[1] & X87_SIGN ? -magnitude : magnitude;
}

static long double parse_real(const char *text, uint32_t size)
{
	if (size == sizeof(float))
		return strtof(text, NULL);
	return size == sizeof(double) ? strtod(text, NULL) : strtold(text, NULL);
}

/* With as few digits as tell it from its neighbours. */
static struct rt_value_text real_text(const struct rt_value *value)
{
	enum {
		MOST_DIGITS = 21
	};
	const uint32_t size = value->parameter->size;
	const long double real = real_of(value);
	for (int digits = size == sizeof(float) ? FLT_DIG : DBL_DIG;; digits++) {
		struct rt_value_text made = text_of("%.*Lg", digits, real);
		if (parse_real(made.text, size) == real || !isfinite(real) || digits == MOST_DIGITS)
			return made;
	}
}

/* A surrogate that stands alone becomes three bytes that are not UTF-8. */
static char *put_utf8(char *at, uint32_t code)
{
	static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*at++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return at;
}

/* A string as bytes, which may hold a NUL. */
struct content {
	char bytes[(3 * RT_MAX_TEXT_UNITS) + 1];
	size_t size;
};

static struct content content_of_units(const void *bytes, size_t count, bool is_cut)
{
	uint16_t units[RT_MAX_TEXT_UNITS + 1] = {0};
	memcpy(units, bytes, count * sizeof(*units));
	struct content content;
	char *at = content.bytes;
	for (size_t i = 0; i < count; i++) {
		bool leads = units[i] >> 10 == 0xd800 >> 10;
		if (leads && units[i + 1] >> 10 == 0xdc00 >> 10) {
			at = put_utf8(at, 0x10000 + ((units[i] & 0x3ff) << 10) +
						  (units[i + 1] & 0x3ff));
			i++;
		} else if (!leads || !is_cut || i + 1 < count) {
			at = put_utf8(at, units[i]);
		}
	}
	*at = '\0';
	content.size = (size_t)(at - content.bytes);
	return content;
}

static struct content content_of(const struct rt_value *value)
{
	const bool is_cut = value->text_state == RT_TEXT_CUT;
	if (value->parameter->kind == RT_VALUE_MANAGED_STRING)
		return content_of_units(value->text, value->text_bytes / sizeof(uint16_t), is_cut);
	size_t size = MIN(value->text_bytes, RT_MAX_TEXT_UNITS);
	/* Not a part of a character. */
	for (size_t kept = 1; is_cut && kept <= MIN(size, 3); kept++) {
		uint8_t byte = value->text[size - kept];
		if (byte >= 0xc0 && 2U + (byte >= 0xe0) + (byte >= 0xf0) > kept)
			size -= kept;
		if (byte >> 6 != 2)
			break;
	}
	struct content content = {.size = size};
	memcpy(content.bytes, value->text, size);
	return content;
}

static struct rt_value_text quoted(const struct content *content, char quote, bool is_cut)
{
	static const char plain[] = {'\\', '\n', '\r', '\t'}, escaped[] = "\\nrt";
	struct rt_value_text made;
	char *at = made.text;
	*at++ = quote;
	for (size_t i = 0; i < content->size; i++) {
		char byte = content->bytes[i];
		const char *special = memchr(plain, byte, sizeof(plain));
		if (special || byte == quote)
			*at++ = '\\';
		if (!byte)
			at = stpcpy(at, "\\x00");
		else
			*at++ = (char)(special ? escaped[special - plain] : byte);
	}
	*at++ = quote;
	stpcpy(at, is_cut ? "..." : "");
	return made;
}

static struct rt_value_text character_text(const struct rt_value *value)
{
	struct content content = {{(char)value->words[0]}, 1};
	if (value->parameter->size == sizeof(uint16_t))
		content = content_of_units(value->words, 1, false);
	return quoted(&content, '\'', false);
}

static struct rt_value_text pointer_text(const struct rt_value *value)
{
	return value->words[0] ? text_of("0x%" PRIx64, value->words[0]) : text_of("null");
}

static struct rt_value_text string_text(const struct rt_value *value)
{
	if (value->text_state == RT_TEXT_NULL)
		return text_of("null");
	if (value->text_state == RT_TEXT_UNREADABLE)
		return text_of("? at %s", pointer_text(value).text);
	struct content content = content_of(value);
	return quoted(&content, '"', value->text_state == RT_TEXT_CUT);
}

struct rt_value_text rt_value_text(const struct rt_value *value)
{
	switch (value->is_known ? value->parameter->kind : RT_VALUE_OPAQUE) {
	case RT_VALUE_SIGNED:
	case RT_VALUE_UNSIGNED:
		return enumerator_of(value) ? text_of("%s", enumerator_of(value))
					    : integer_text(value);
	case RT_VALUE_FLOAT:
		return real_text(value);
	case RT_VALUE_BOOLEAN:
		return text_of("%s", value->words[0] ? "true" : "false");
	case RT_VALUE_CHARACTER:
		return character_text(value);
	case RT_VALUE_POINTER:
		return pointer_text(value);
	case RT_VALUE_STRING:
	case RT_VALUE_MANAGED_STRING:
		return string_text(value);
	case RT_VALUE_OBJECT:
		return text_of("%s", value->words[0] ? "{...}" : "null");
	default:
		return text_of("?");
	}
}

bool rt_value_is_literal(const struct rt_value *value)
{
	enum rt_value_kind kind = value->is_known ? value->parameter->kind : RT_VALUE_OPAQUE;
	if (kind == RT_VALUE_SIGNED || kind == RT_VALUE_UNSIGNED)
		return !enumerator_of(value);
	return kind == RT_VALUE_BOOLEAN ||
	       (kind == RT_VALUE_FLOAT && fabsl(real_of(value)) <= DBL_MAX);
}

struct rt_value_text rt_value_name(const struct rt_call_values *values, size_t index)
{
	const struct rt_value *arguments = values->parts[RT_ARGUMENTS].items;
	const char *name = arguments[index].parameter->name;
	/* The elements of a parameter pack share theirs. */
	if (*name && (!index || strcmp(name, arguments[index - 1].parameter->name) != 0))
		return text_of("%s", name);
	return text_of("%s#%zu", name, index + 1);
}

void rt_write_values(FILE *out, const struct rt_call_values *values)
{
	fputc('(', out);
	for (size_t i = 0; i < values->parts[RT_ARGUMENTS].count; i++) {
		fputs(i ? ", " : "", out);
		rt_write_text(out, rt_value_name(values, i).text);
		fputc('=', out);
		rt_write_text(out, rt_value_text(&values->parts[RT_ARGUMENTS].items[i]).text);
	}
	fputc(')', out);
	RT_VECTOR_EACH (result, &values->parts[RT_RESULT]) {
		fputs(" = ", out);
		rt_write_text(out, rt_value_text(result).text);
	}
}

static void json_string_value(struct rt_json *json, const struct rt_value *value)
{
	struct content content = content_of(value);
	rt_json_string(json, "value", value->text_state == RT_TEXT_NULL ? NULL : content.bytes);
	rt_json_bool(json, "cut",
		     value->text_state == RT_TEXT_CUT || strlen(content.bytes) < content.size);
}

static void json_value(struct rt_json *json, const struct rt_value *value)
{
	const enum rt_value_kind kind = value->parameter->kind;
	const struct rt_value_text text = rt_value_text(value);
	const bool is_known = value->is_known && value->text_state != RT_TEXT_UNREADABLE;
	rt_json_string(json, "type", value->parameter->type);
	rt_json_bool(json, "known", is_known);
	if (!is_known)
		rt_json_null(json, "value");
	else if (rt_value_has_text(kind))
		json_string_value(json, value);
	else if (kind == RT_VALUE_SIGNED || kind == RT_VALUE_UNSIGNED || kind == RT_VALUE_CHARACTER)
		rt_json_literal(json, "value", integer_text(value).text);
	else if (rt_value_is_literal(value))
		rt_json_literal(json, "value", text.text);
	else
		rt_json_string(json, "value",
			       value->words[0] || kind == RT_VALUE_FLOAT ? text.text : NULL);
	rt_json_string(json, "text", text.text);
}

void rt_json_values(struct rt_json *json, const struct rt_call_values *values)
{
	if (!values)
		return;
	const bool was_one_line = json->is_one_line;
	json->is_one_line = true;
	rt_json_open(json, "arguments", '[');
	for (size_t i = 0; i < values->parts[RT_ARGUMENTS].count; i++) {
		rt_json_open(json, NULL, '{');
		rt_json_string(json, "name", rt_value_name(values, i).text);
		json_value(json, &values->parts[RT_ARGUMENTS].items[i]);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	json->is_one_line = was_one_line;
	RT_VECTOR_EACH (result, &values->parts[RT_RESULT]) {
		rt_json_open(json, "result", '{');
		json_value(json, result);
		rt_json_close(json, '}');
	}
}
