/* Functions with random parameters, of which structs push the later ones about. */
#include <stdio.h>

#include "e2e/attach/attaching.h"
#include "e2e/values/shown.h"
#include "support/files.h"
#include "support/random.h"

enum {
	FUNCTIONS = 40,
	MOST_PARAMETERS = 16,
	MOST_FIELDS = 3,
};

static const char *const scalars[] = {"signed char", "short",	"int",	  "long",
				      "float",	     "double",	"double", "unsigned",
				      "long double", "__int128"};

enum {
	SCALARS = sizeof(scalars) / sizeof(*scalars),
	STRUCTS = 12
};

static void write_structs(FILE *out, struct rt_test_random *random)
{
	for (int i = 0; i < STRUCTS; i++) {
		/* The last two scalars would put nearly every struct in memory. */
		const uint64_t kinds = i % 6 ? SCALARS - 2 : SCALARS;
		fprintf(out, "typedef %s %s {", i % 5 == 4 ? "union" : "struct",
			i % 7 == 6 ? "__attribute__((packed))" : "");
		for (uint64_t field = rt_test_random_below(random, MOST_FIELDS) + 1; field--;) {
			const uint64_t form = rt_test_random_below(random, 8);
			if (form == 0 && i)
				fprintf(out, " s%d f%d;", (int)rt_test_random_below(random, i),
					(int)field);
			else if (form == 1)
				fprintf(out, " unsigned f%d : 5;", (int)field);
			else
				fprintf(out, " %s f%d%s;",
					scalars[rt_test_random_below(random, kinds)], (int)field,
					form == 2 ? "[2]" : "");
		}
		fprintf(out, " } s%d;\n", i);
	}
}

/* Gives its call, and adds to `expected` how that is to be shown. */
static const char *write_function(FILE *out, struct rt_test_random *random, int number,
				  const char **expected)
{
	const char *head = "", *body = "", *call = "", *shown = "";
	const int count = (int)rt_test_random_below(random, MOST_PARAMETERS) + 1;
	for (int i = 0; i < count; i++) {
		const int type = (int)rt_test_random_below(random, SCALARS + (STRUCTS / 2));
		const int value = (int)rt_test_random_below(random, 120) + 1;
		const char *name =
			type < SCALARS ? scalars[type] : rt_test_format("s%d", value % STRUCTS);
		const char *text = type < SCALARS ? rt_test_format("%d", value) : "?";
		const char *comma = i ? ", " : "";
		head = rt_test_format("%s%s%s p%d", head, comma, name, i);
		body = rt_test_format("%s USE(p%d);", body, i);
		call = rt_test_format("%s%s(%s){%s}", call, comma, name,
				      type < SCALARS ? text : "0");
		shown = rt_test_format("%s%sp%d=%s", shown, comma, i, text);
	}
	const int result = (int)rt_test_random_below(random, SCALARS + STRUCTS);
	const char *type =
		result < SCALARS ? scalars[result] : rt_test_format("s%d", result - SCALARS);
	fprintf(out, "KEPT %s take_%d(%s) {%s volatile %s result = {%s}; return result; }\n", type,
		number, head, body, type, result < SCALARS ? "99" : "0");
	*expected = rt_test_format("%stake_%d(%s) = %s\n", *expected, number, shown,
				   result < SCALARS ? "99" : "?");
	return rt_test_format("\tUSE(take_%d(%s));\n", number, call);
}

static const char *write_program(const char *path, uint64_t seed)
{
	struct rt_test_random random = {seed};
	FILE *out = fopen(path, "we");
	cr_assert_not_null(out);
	fputs("#include \"values/say.h\"\n", out);
	write_structs(out, &random);
	const char *expected = "", *calls = "";
	for (int i = 0; i < FUNCTIONS; i++)
		calls = rt_test_format("%s%s", calls, write_function(out, &random, i, &expected));
	fprintf(out, "int main(void) {\n%s}\n", calls);
	cr_assert_eq(fclose(out), 0);
	return expected;
}

Test(random, no_value_is_wrong_and_few_are_unknown)
{
	const char *const *const flags[] = {
		RT_ARGV("-w", "-Wno-psabi"),
		RT_ARGV("-w", "-Wno-psabi", "-fstack-protector-all", "-fno-omit-frame-pointer",
			"-gdwarf-4"),
		RT_ARGV("-w", "-Wno-psabi", "-Os", "-flto", "-fcf-protection"),
		RT_ARGV("-w", "-Wno-psabi", "-O3", "-march=native", "-mstackrealign"),
	};
	for (int seed = 0; seed < rt_soak_count(1, 12); seed++) {
		const char *source = rt_test_path("random%d.c", seed);
		const char *expected = write_program(source, seed);
		RT_EACH_VALUE_TOOLCHAIN (toolchain) {
			if (toolchain->hooks == RT_CLASSIC_HOOKS && !rt_is_gcc(toolchain))
				continue;
			const char *program = rt_compile(toolchain, source, flags[seed % 4]);
			const char *what = rt_test_format("%s, seed %d", toolchain->name, seed);
			int unknowns = rt_expect_true_or_unknown(
				what, rt_shown_calls(rt_record(RT_TAKERS, RT_ARGV(program)).trace),
				expected);
			if (!seed)
				cr_expect_leq(unknowns,
					      rt_is_gcc(toolchain) ? FUNCTIONS / 2 : FUNCTIONS,
					      "%s", what);
		}
	}
}
