#include "collect/jit/jit_names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

enum {
	MOST_NESTING = 32
};

/* Each as C#, a type's name and a signature have it. */
static const struct {
	const char *keyword, *type, *element;
} primitives[] = {
	{"bool", "System.Boolean", "bool"},
	{"char", "System.Char", "wchar"},
	{"sbyte", "System.SByte", "int8"},
	{"byte", "System.Byte", "unsigned int8"},
	{"short", "System.Int16", "int16"},
	{"ushort", "System.UInt16", "unsigned int16"},
	{"int", "System.Int32", "int32"},
	{"uint", "System.UInt32", "unsigned int32"},
	{"long", "System.Int64", "int64"},
	{"ulong", "System.UInt64", "unsigned int64"},
	{"nint", "System.IntPtr", "int"},
	{"nuint", "System.UIntPtr", "unsigned int"},
	{"float", "System.Single", "float32"},
	{"double", "System.Double", "float64"},
	{"decimal", "System.Decimal", "value class System.Decimal"},
	{"string", "System.String", "class System.String"},
	{"object", "System.Object", "class System.Object"},
};

struct span {
	const char *at, *end;
};

static struct span span_of(const char *text)
{
	return (struct span){text, text + strlen(text)};
}

static bool begins(struct span text, const char *prefix)
{
	return (size_t)(text.end - text.at) >= strlen(prefix) &&
	       memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static bool equals(struct span text, const char *other)
{
	return begins(text, other) && text.at + strlen(other) == text.end;
}

static void put(FILE *out, struct span text)
{
	for (const char *at = text.at; at < text.end; at++) {
		at += *at == '\\' && at + 1 < text.end;
		fputc(*at, out);
	}
}

/* Takes the text up to the first of `stops` that is outside any pair of `brackets`. */
static struct span take_until(struct span *text, const char *stops, const char *brackets)
{
	struct span taken = {text->at, text->at};
	for (int depth = 0; taken.end < text->end; taken.end++) {
		if (!depth && strchr(stops, *taken.end))
			break;
		if (*taken.end == '\\' && taken.end + 1 < text->end)
			taken.end++;
		else
			depth += (*taken.end == brackets[0]) - (*taken.end == brackets[1]);
	}
	text->at = taken.end;
	return taken;
}

/* The same, and drops the stop. */
static struct span take_field(struct span *text, const char *stops, const char *brackets)
{
	struct span taken = take_until(text, stops, brackets);
	text->at += text->at < text->end;
	return taken;
}

struct type {
	/* "Shop.Box`1+Lid", "System.Int32,System.Byte" and "[]". */
	struct span path, arguments, suffix;
	/* Once written: its innermost name that the programmer wrote, and that the compiler did. */
	struct span written, generated;
};

static struct type split_type(struct span text)
{
	struct type type = {.path = take_until(&text, "[*&", "<>")};
	type.arguments = (struct span){text.at, text.at};
	if (begins(text, "[") && !begins(text, "[]") && !begins(text, "[,") &&
	    !begins(text, "[*")) {
		text.at++;
		type.arguments = take_field(&text, "]", "[]");
	}
	type.suffix = text;
	return type;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_NESTING bounds it. */
static void write_type(FILE *out, struct type *type, int depth);

static void write_argument(FILE *out, struct span text, int depth)
{
	struct type type = split_type(text);
	const char *keyword = depth > MOST_NESTING ? "?" : NULL;
	for (size_t i = 0; !keyword && i < RT_COUNT(primitives); i++)
		keyword = equals(type.path, primitives[i].type) ? primitives[i].keyword : NULL;
	if (keyword) {
		fputs(keyword, out);
	} else if (equals(type.path, "System.Nullable`1")) {
		write_argument(out, type.arguments, depth + 1);
		fputc('?', out);
	} else {
		write_type(out, &type, depth + 1);
		fputs(type.generated.at ? "." : "", out);
		put(out, type.generated);
	}
	put(out, type.suffix);
}

/* Takes up to `count` off the list. */
static void write_arguments(FILE *out, struct span *list, long count, int depth)
{
	long written = 0;
	for (; written < count && list->at < list->end; written++) {
		fputs(written ? ", " : "<", out);
		write_argument(out, take_field(list, ",", "[]"), depth);
	}
	fputs(written ? ">" : "", out);
}

/* Leaves out the nested types that the compiler made, and leaves their arguments in the list. */
static void write_type(FILE *out, struct type *type, int depth)
{
	for (struct span path = type->path; path.at < path.end;) {
		struct span part = take_field(&path, "+", "<>");
		if (type->written.at && begins(part, "<")) {
			type->generated = part;
			continue;
		}
		fputs(type->written.at ? "." : "", out);
		type->written = take_field(&part, "`", "<>");
		put(out, type->written);
		write_arguments(out, &type->arguments,
				part.at < part.end ? strtol(part.at, NULL, 10) : 0, depth);
	}
}

/* The compiler names what it makes "<holder>suffix". Leaves the suffix in `name`. */
static struct span take_holder(struct span *name)
{
	name->at++;
	return take_field(name, ">", "<>");
}

static void write_mark(FILE *out, struct span suffix)
{
	if (begins(suffix, "b__")) {
		const char *last = memrchr(suffix.at, '_', suffix.end - suffix.at);
		unsigned long ordinal = strtoul(last + 1, NULL, 10);
		if (ordinal)
			fprintf(out, " [lambda %lu]", ordinal + 1);
		else
			fputs(" [lambda]", out);
	} else if (begins(suffix, "g__")) {
		suffix.at += strlen("g__");
		fputs(" [local ", out);
		put(out, take_until(&suffix, "|", "<>"));
		fputc(']', out);
	} else if (!equals(suffix, "$")) {
		fputs(suffix.at == suffix.end ? " [entry point]" : " [generated]", out);
	}
}

static void write_member(FILE *out, struct type *type, struct span name, const char *arguments,
			 int depth)
{
	if (begins(name, "<") && depth < MOST_NESTING) {
		struct span holder = take_holder(&name);
		write_member(out, type, holder, arguments, depth + 1);
		write_mark(out, name);
		return;
	}
	bool is_static_constructor = equals(name, ".cctor");
	if (type->written.at && (is_static_constructor || equals(name, ".ctor"))) {
		name = type->written;
		const char *dot = memrchr(name.at, '.', name.end - name.at);
		name.at = dot ? dot + 1 : name.at;
	}
	fputc('.', out);
	put(out, name);
	write_arguments(out, &type->arguments, MOST_NESTING, 0);
	fprintf(out, "%s%s", arguments, is_static_constructor ? " [static]" : "");
}
/* NOLINTEND(misc-no-recursion) */

/* For a member of a generated type. */
static void write_role(FILE *out, const char *kind, const char *member)
{
	const char *dot = strrchr(member, '.');
	if (strcmp(member, "MoveNext") == 0)
		fprintf(out, " [%s]", kind);
	else if (dot == member)
		fprintf(out, " [%s %sconstructor]", kind,
			strcmp(member, ".cctor") ? "" : "static ");
	else
		fprintf(out, " [%s %s]", kind, dot ? dot + 1 : member);
}

void rt_write_jit_name(FILE *out, const struct rt_runtime_names *method, const char *type_arguments)
{
	struct type type = split_type(span_of(method->type));
	write_type(out, &type, 0);
	struct span suffix = type.generated;
	struct span holder = suffix.at ? take_holder(&suffix) : suffix;
	if (suffix.at && holder.at < holder.end && begins(suffix, "d")) {
		/* Only an iterator's MoveNext has a result. */
		bool is_async = strcmp(method->name, "SetStateMachine") == 0 ||
				(strcmp(method->name, "MoveNext") == 0 &&
				 strstr(method->signature, "void"));
		write_member(out, &type, holder, type_arguments, 0);
		write_role(out, is_async ? "async" : "iterator", method->name);
	} else if (suffix.at && *method->name != '<') {
		write_role(out, begins(suffix, "c") ? "closure" : "generated", method->name);
	} else {
		write_member(out, &type, span_of(method->name), type_arguments, 0);
	}
}

/* Writes the word at the start of `text` as C# has it, and drops it. */
static void write_word(FILE *out, struct span *text)
{
	struct span word = take_until(text, ",()<>[]&*`", "\0\0");
	for (size_t i = 0; i < RT_COUNT(primitives); i++) {
		if (equals(word, primitives[i].element))
			word = span_of(primitives[i].keyword);
		if (word.at == primitives[i].keyword)
			break;
	}
	word.at += begins(word, "value ") ? strlen("value ") : 0;
	word.at += begins(word, "class ") ? strlen("class ") : 0;
	put(out, word);
}

void rt_write_jit_parameters(FILE *out, const struct rt_runtime_names *method)
{
	/* Two spaces stand between the result and the parameters. */
	const char *start = strstr(method->signature, "  (");
	for (struct span text = span_of(start ? start + 2 : ""); text.at < text.end;) {
		char mark = *text.at++;
		if (mark == '`') {
			while (isdigit((unsigned char)*text.at))
				text.at++;
			continue;
		}
		fputc(mark, out);
		fputs(mark == ',' && *text.at != ',' && *text.at != ']' ? " " : "", out);
		write_word(out, &text);
	}
}
