/* The pager, colour and progress, in a real pseudo-terminal. */
#include "cli/terminal.h"

#include <fcntl.h>
#include <stdio.h>

#include "support/command.h"
#include "unit/trace/script.h"

static const char *write_calls(uint64_t process, uint64_t ticks)
{
	RT_SCRIPT script = {.process = process};
	rt_script_begin(&script);
	for (int i = 0; i < 20000; i++)
		rt_script_call(&script, 1, ticks + i);
	return rt_script_finish(&script);
}

/* What the terminal got is in `out`. */
static struct rt_test_result in_terminal(const char *variables, const char *arguments)
{
	const char *line = rt_test_format("env -u NO_COLOR TERM=xterm %s '%s' %s", variables,
					  RT_RINGTRACE, arguments);
	return rt_test_run(RT_ARGV("script", "-qec", line, "/dev/null"));
}

Test(terminal, an_answer_goes_through_the_pager_and_keeps_its_exit_status)
{
	const char *old = write_calls(1, 1000), *new = write_calls(2, 100000);
	struct rt_test_result result =
		in_terminal("PAGER='sed s/^/paged:/'",
			    rt_test_format("diff '%s' '%s' --fail-on=10%%", old, new));
	RT_EXPECT_CONTAINS(result.out, "paged:\033[31m");
	cr_expect_eq(result.status, 1);

	result = in_terminal("PAGER='head -n1'", rt_test_format("replay --all '%s'", old));
	RT_EXPECT_TEXT(result.out, "    start (s)     took  thread  function\r\n");
	cr_expect_eq(result.status, 0);

	result = in_terminal("PAGER=no-such-pager", rt_test_format("report '%s'", old));
	RT_EXPECT_CONTAINS(result.out, "cannot run the pager 'no-such-pager'; set PAGER");
	cr_expect_eq(result.status, 1);
}

Test(terminal, there_is_no_colour_or_pager_unless_it_is_wanted)
{
	const char *slow = rt_test_format("slow '%s' f1", write_calls(1, 1000));
	RT_EXPECT_CONTAINS(in_terminal("PAGER=", slow).out, "\033[1mf1\033[m");
	const char *plain[] = {
		in_terminal("PAGER= NO_COLOR=1", slow).out,
		in_terminal("PAGER=false TERM=dumb", slow).out,
		in_terminal("PAGER=false", rt_test_format("%s | cat", slow)).out,
	};
	for (size_t i = 0; i < RT_COUNT(plain); i++) {
		RT_EXPECT_CONTAINS(plain[i], "is in f1 itself");
		cr_expect_null(strstr(plain[i], "\033[1m"));
	}
}

Test(terminal, long_work_shows_its_progress_and_then_clears_it)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY);
	cr_assert(terminal >= 0 && !grantpt(terminal) && !unlockpt(terminal));
	setenv("TERM", "xterm", 1);
	int saved = dup(STDERR_FILENO);
	dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDERR_FILENO);
	struct rt_progress_line line;
	struct rt_progress *progress = rt_progress_line_begin(&line, &(struct rt_screen){0});
	line.due_ns = UINT64_MAX;
	rt_progress_show(progress, 1, 8, false);
	line.due_ns = 0;
	rt_progress_show(progress, 2, 8, false);
	rt_progress_show(progress, 8, 8, false);
	fputs("end", stderr);
	dup2(saved, STDERR_FILENO);

	char shown[100] = "";
	while (!strstr(shown, "end"))
		cr_assert_gt(read(terminal, strchr(shown, '\0'), 1), 0);
	RT_EXPECT_TEXT(shown, "\rringtrace: reading, 25%\033[K\r\033[Kend");
}
