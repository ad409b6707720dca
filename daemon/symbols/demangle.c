#include "symbols/demangle.h"

#include <setjmp.h>
#include <string.h>

/* Or libiberty declares a basename() that clashes with glibc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/vector.h"

/* The most that libiberty takes while its guard against deep recursion is on. */
enum {
	MAX_MANGLED = DEMANGLE_RECURSION_LIMIT / 2
};

struct sink {
	struct rt_demangled *out;
	size_t length;
	jmp_buf full;
};

static void append(const char *text, size_t length, void *context)
{
	struct sink *sink = context;
	/* Back-references can make the output exponential. The demangler holds only stack. */
	if (length >= sizeof(sink->out->text) - sink->length)
		longjmp(sink->full, 1);
	memcpy(sink->out->text + sink->length, text, length);
	sink->length += length;
	sink->out->text[sink->length] = '\0';
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	return length >= strlen(suffix) && !strcmp(text + length - strlen(suffix), suffix);
}

static void drop_abi_tags(char *text)
{
	char *to = text;
	for (const char *from = text; *from;) {
		const char *end =
			*from == '[' && starts_with(from, "[abi:") ? strchr(from, ']') : NULL;
		if (end)
			from = end + 1;
		else
			*to++ = *from++;
	}
	*to = '\0';
}

static const char *skip_qualifiers(const char *text)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
	for (size_t i = 0; i < RT_COUNT(qualifiers); i++)
		if (starts_with(text, qualifiers[i]))
			text += strlen(qualifiers[i]);
	return text;
}

/* The parenthesis that the one at `close` matches, if they hold a function's parameters. */
static char *parameters_start(const char *text, char *close)
{
	int depth = 0;
	for (char *at = close; at > text; at--) {
		depth += (*at == ')') - (*at == '(');
		/* A space comes before the operand of decltype. */
		if (!depth)
			return at[-1] == ' ' || starts_with(at, "(anonymous namespace)") ? NULL
											 : at;
	}
	return NULL;
}

/* "run(int) const::Local::get" becomes "run::Local::get". */
static void drop_parameters_of_scopes(char *text)
{
	char *to = text;
	for (const char *from = text; *from; to++) {
		*to = *from++;
		if (*to != ')' || !starts_with(skip_qualifiers(from), "::"))
			continue;
		char *open = parameters_start(text, to);
		if (open) {
			to = open - 1;
			from = skip_qualifiers(from);
		}
	}
	*to = '\0';
}

static bool run_demangler(const char *mangled, int options, struct rt_demangled *out)
{
	struct sink sink = {.out = out};
	if (setjmp(sink.full))
		return false;
	/* Rust's names look like those of C++, and end with a hash that only a signature needs. */
	if (rust_demangle_callback(mangled, options & DMGL_PARAMS ? DMGL_VERBOSE : 0, append,
				   &sink))
		return sink.length;
	sink.length = 0;
	return cplus_demangle_v3_callback(mangled, options, append, &sink) && sink.length;
}

static bool demangle(struct rt_linkage linkage, int options, struct rt_demangled *out)
{
	char mangled[MAX_MANGLED + 1];
	size_t length = linkage.length < MAX_MANGLED ? linkage.length : MAX_MANGLED;
	memcpy(mangled, linkage.name, length);
	mangled[length] = '\0';
	if (!rt_is_mangled(linkage) || !run_demangler(mangled, options, out))
		return false;
	drop_abi_tags(out->text);
	return true;
}

bool rt_is_mangled(struct rt_linkage linkage)
{
	return linkage.length > 2 && starts_with(linkage.name, "_Z");
}

/*
 * Since version 18 clang spells out constrained template parameters, as those of enable_if, in
 * codes that libiberty does not know. The arguments from there on are shown as "...".
 */
static bool demangle_up_to_constraint(struct rt_linkage linkage, struct rt_demangled *out)
{
	static const char ellipsis_and_ends[] = "zEE", shown[] = "...>";
	char cut[MAX_MANGLED];
	for (size_t at = 0;
	     at + 1 < linkage.length && at + sizeof(ellipsis_and_ends) <= sizeof(cut); at++) {
		const char *code = linkage.name + at;
		if (code[0] != 'Q' && !(code[0] == 'T' && strchr("knpty", code[1])))
			continue;
		memcpy(mempcpy(cut, linkage.name, at), ellipsis_and_ends,
		       sizeof(ellipsis_and_ends));
		/* The letters may have been part of an identifier; then no ellipsis comes out. */
		if (demangle(rt_linkage_parse(cut), DMGL_ANSI, out) && ends_with(out->text, shown))
			return true;
	}
	return false;
}

bool rt_demangle_name(struct rt_linkage linkage, struct rt_demangled *out)
{
	/* The name comes first, so it survives when long parameters are cut off. */
	if (!demangle(linkage, DMGL_ANSI, out) && !demangle_up_to_constraint(linkage, out))
		return false;
	drop_parameters_of_scopes(out->text);
	return true;
}

bool rt_demangle_signature(struct rt_linkage linkage, struct rt_demangled *out)
{
	return linkage.length <= MAX_MANGLED && demangle(linkage, DMGL_ANSI | DMGL_PARAMS, out);
}
