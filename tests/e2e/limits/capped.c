#include "e2e/limits/capped.h"

#include <signal.h>
#include <stdlib.h>

struct rt_test_result rt_run_capped(const char *const *command)
{
	return rt_test_run(rt_test_join(RT_ARGV("prlimit", "--as=134217728", "--cpu=2"), command));
}

struct rt_recording rt_record_capped(const char *const *options, const char *const *command)
{
	const char *trace = rt_new_trace_path();
	const char *const *caps = RT_ARGV("prlimit", "--data=1073741824", "--cpu=15");
	return (struct rt_recording){
		trace, rt_test_run(rt_test_join(caps, rt_record_command(trace, options, command)))};
}

const char *rt_program_of_many_functions(int count, const char *stem)
{
	return rt_compile(&rt_hookless_toolchain, "many_functions.S",
			  RT_ARGV("-g0", rt_test_format("-DCOUNT=%d", count),
				  rt_test_format("-DSTEM=%s", stem)));
}

const char *const *rt_numbered_words(const char *option, const char *stem, int count)
{
	const char **words = rt_test_keep(calloc(2 * (size_t)count + 1, sizeof(*words)));
	const char **next = words;
	for (int i = 0; i < count; i++) {
		if (option)
			*next++ = option;
		*next++ = rt_test_format("%s%d", stem, i);
	}
	return words;
}

const char *rt_notices_of(const char *trace)
{
	const char *lines = "";
	RT_JSON_EACH (notice, rt_ask("info", trace, NULL), "notices")
		lines = rt_test_format("%s%s\n", lines, json_object_get_string(notice));
	return lines;
}

void rt_work_unattended(struct rt_test_process *program, const struct rt_test_process *recorder)
{
	rt_test_suspend(recorder);
	rt_test_send(program, "\n");
	RT_EXPECT_TEXT(rt_test_read_line(program), "done");
	kill(rt_test_pid(recorder), SIGCONT);
}

struct rt_test_result rt_finish_unattended(struct rt_test_process *recorder)
{
	RT_EXPECT_TEXT(rt_test_read_line(recorder), "ready");
	rt_work_unattended(recorder, recorder);
	return rt_test_finish(recorder);
}
