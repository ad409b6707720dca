#include "e2e/values/shown.h"

const struct rt_toolchain *const *rt_value_toolchains(void)
{
	static const struct rt_toolchain hookless[] = {
		{"gcc-O2-patched", "gcc", "gcc", "g++", "-O2", RT_NO_HOOKS, NULL},
		{"clang-O2-patched", "clang", "clang-19", "clang++-19", "-O2", RT_NO_HOOKS, NULL},
	};
	static const struct rt_toolchain *all[16];
	size_t count = 0;
	RT_EACH_TOOLCHAIN (toolchain)
		all[count++] = toolchain;
	all[count++] = &hookless[0];
	all[count] = &hookless[1];
	return all;
}

const char *rt_shown_calls(const char *trace)
{
	enum {
		COLUMNS_BEFORE_NAME = 32
	};
	char *rest = rt_test_format("%s", rt_test_output(RT_ARGV(RT_RINGTRACE, "replay", trace)));
	char *calls = rt_test_format("%s", rest), *end = calls;
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (strlen(line) <= COLUMNS_BEFORE_NAME || !strchr(line, '='))
			continue;
		line += COLUMNS_BEFORE_NAME + strspn(line + COLUMNS_BEFORE_NAME, " ");
		const char *mark = strstr(line, "  [") ?: strchr(line, '\0');
		end = mempcpy(end, line, mark - line);
		*end++ = '\n';
	}
	*end = '\0';
	return calls;
}

int rt_expect_true_or_unknown(const char *what, const char *shown, const char *printed)
{
	int unknowns = 0;
	const char *ours = shown, *theirs = printed;
	while (*ours || *theirs) {
		if (*ours == '?' && *theirs != '?') {
			unknowns++;
			ours++;
			theirs += strcspn(theirs, ",)\n");
		} else if (*ours++ != *theirs++) {
			const char *line = (char *)memrchr(shown, '\n', ours - 1 - shown) ?: shown;
			cr_expect_fail("%s: shown:\n%.*s\nbut from there, printed:\n%.200s", what,
				       (int)(ours - line), line, theirs - 1);
			break;
		}
	}
	return unknowns;
}

const char *const *rt_hazard(const struct rt_toolchain *toolchain, const char *const *words)
{
	return rt_test_join(RT_ARGV(rt_compile(toolchain, "values/hazards.c", NULL)), words);
}

struct rt_test_process *rt_start_waiting(const char *const *command)
{
	struct rt_test_process *program = rt_test_start(command);
	cr_assert_str_eq(rt_test_read_line(program), "ready");
	return program;
}

const char *rt_have_it_call(struct rt_test_process *program)
{
	rt_test_send(program, "first\nsecond\n");
	const char *first = rt_test_read_line(program);
	return rt_test_format("%s\n%s\n", first, rt_test_read_line(program));
}
