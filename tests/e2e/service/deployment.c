/* The units, manual pages and completion that are installed beside the programs. */
#include "e2e/service/daemon.h"
#include "support/files.h"

#define MANUAL RT_BUILD_ROOT "/deploy/manual/"

/* The units, with this build's daemon in place of the installed one. */
static const char *stage_units(void)
{
	const char *stage = "sed \"s|=\\\"[^\\\"]*/ringtraced\\\"|=\\\"$0\\\"|\" \"$1\" "
			    ">\"$3/ringtraced.service\" && cp \"$2\" \"$3\"";
	rt_test_output(RT_ARGV("sh", "-c", stage, RT_RINGTRACED,
			       RT_BUILD_ROOT "/deploy/systemd/ringtraced.service",
			       RT_SOURCE_ROOT "/deploy/systemd/ringtraced.socket",
			       rt_test_scratch()));
	return rt_test_path("ringtraced.service");
}

Test(deployment, systemd_finds_no_fault_in_the_units)
{
	struct rt_test_result result = rt_test_run(RT_ARGV("systemd-analyze", "verify", "--man=no",
							   "--recursive-errors=no", stage_units(),
							   rt_test_path("ringtraced.socket")));
	cr_expect_eq(result.status, 0);
	RT_EXPECT_TEXT(result.err, "");
}

Test(deployment, the_sandbox_keeps_its_exposure_low)
{
	rt_test_output(RT_ARGV("systemd-analyze", "security", "--offline=true", "--threshold=15",
			       stage_units()));
}

Test(deployment, the_installed_config_is_accepted)
{
	const char *config = MANUAL "ringtraced.conf";
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV(RT_RINGTRACED, "--check", "--config", config)),
		       "the config is good; keys enrolled: 0\n");
}

/* The page as a terminal shows it, with each run of white space as one space. */
static const char *render(const char *page)
{
	/* It has no date, so that a build gives the same page on any day. */
	RT_EXPECT_TEXT(
		rt_test_shell("mandoc -Tlint -Wwarning '%s' 2>&1 | grep -v 'missing date'", page)
			.out,
		"");
	return rt_test_shell("mandoc -Tascii -Owidth=1000 '%s' | sed 's/.\b//g' | tr -s ' \n' ' '",
			     page)
		.out;
}

/* `command` is a line of shell. Its headings are left out. */
static void expect_lines_in(const char *page, const char *command)
{
	char *lines = rt_test_format(
		"%s",
		rt_test_shell("%s | sed 's/^Usage://; /^[A-Z].*:$/d' | tr -s ' '", command).out);
	cr_assert(*lines, "%s printed nothing", command);
	for (const char *line; (line = strsep(&lines, "\n"));)
		cr_expect(strstr(page, line), "the page lacks \"%s\" of %s", line, command);
}

/* One on each line. */
static char *command_names(void)
{
	return rt_test_format("%s", rt_test_shell("'%s' --help | sed -n '/^Commands:/,/^$/s/^  "
						  "\\([^ ]*\\).*/\\1/p'",
						  RT_RINGTRACE)
					    .out);
}

Test(deployment, the_manual_pages_have_all_that_help_has)
{
	const char *page = render(MANUAL "ringtrace.1");
	char *names = command_names();
	RT_EXPECT_CONTAINS(names, "record\n");
	for (const char *name; *(name = strsep(&names, "\n"));)
		expect_lines_in(page, rt_test_format("'%s' %s --help", RT_RINGTRACE, name));
	page = render(MANUAL "ringtraced.8");
	expect_lines_in(page, "'" RT_RINGTRACED "' --help");
	expect_lines_in(page, "'" RT_RINGTRACED "' --defaults");
}

Test(deployment, the_page_for_administrators_has_every_key_with_its_default)
{
	expect_lines_in(rt_test_read_file(RT_SOURCE_ROOT "/docs/administration.md", NULL),
			"'" RT_RINGTRACED
			"' --defaults | sed -n 's/^#\\([a-z_]*\\) =$/| `\\1` | |/p; "
			"s/^#\\([a-z_]*\\) = \\(.*\\)/| `\\1` | `\\2` |/p'");
}

/* `words` are split as bash splits them, and the cursor is after the last. */
static const char *offers(const char *const *words)
{
	const char *script =
		"cd \"$0\" && . \"" MANUAL "$1\" && COMP_WORDS=(\"$@\") && "
		"COMP_CWORD=$(($# - 1)) && { \"_$1\"; printf '%s\\n' \"${COMPREPLY[@]}\"; }";
	struct rt_test_result result =
		rt_test_run(rt_test_join(RT_ARGV("bash", "-c", script, rt_test_scratch()), words));
	RT_EXPECT_TEXT(result.err, "");
	return rt_test_sort_lines(result.out);
}

#define EXPECT_OFFERS(expected, ...) RT_EXPECT_TEXT(offers(RT_ARGV(__VA_ARGS__)), expected)

Test(deployment, bash_completes_commands_options_and_values)
{
	rt_test_output(RT_ARGV("mkdir", rt_test_path("a b.trace")));
	rt_test_write_text(rt_test_path("a.txt"), "");
	EXPECT_OFFERS(rt_test_sort_lines(rt_test_format("%s--help\n--version\n", command_names())),
		      "ringtrace", "");
	EXPECT_OFFERS("--help\n--host\n", "ringtrace", "ls", "--h");
	EXPECT_OFFERS("drop\nwait\n", "ringtrace", "record", "--when-full", "");
	EXPECT_OFFERS("drop\nwait\n", "ringtrace", "record", "--when-full", "=");
	EXPECT_OFFERS("drop\n", "ringtrace", "record", "--when-full", "=", "d");
	EXPECT_OFFERS("a b.trace\n", "ringtrace", "report", "--top", "5", "a");
	EXPECT_OFFERS("", "ringtrace", "report", "--top", "");
	EXPECT_OFFERS("", "ringtrace", "no such command", "");
	RT_EXPECT_CONTAINS(offers(RT_ARGV("ringtrace", "record", "-o", "out", "--", "mando")),
			   "mandoc\n");
	EXPECT_OFFERS("a b.trace\na.txt\n", "ringtrace", "record", "--", "cat", "a");
	EXPECT_OFFERS("--check\n", "ringtraced", "--ch");
	EXPECT_OFFERS("a b.trace\na.txt\n", "ringtraced", "--config", "a");
}
