/* A stored trace has all that its readers need, and no secret. */
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/service/recorded.h"
#include "support/files.h"

#define SECRET "planted-7f3a9c51e2"

Test(contents, a_fetched_trace_reads_as_on_the_host_with_the_binary_deleted)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE "segment_size = 64K\n");
	const char *program = rt_copy_binary(rt_program("lives.c"), "lives");
	rt_test_output(rt_daemon_record_command(NULL, RT_ARGV(program, "crowd", "3", "100000")));
	const char *id = rt_await_trace(0), *copy = rt_test_path("copy");
	const char *stored = rt_test_format("%s/%s", daemon->store, id);
	const char *on_host = RT_RUN("report", "--json", stored).out;
	cr_assert(!unlink(program));
	cr_assert_eq(RT_RUN("fetch", id, "-o", copy).status, 0);
	cr_assert_eq(RT_RUN("rm", id).status, 0);
	RT_EXPECT_TEXT(RT_RUN("report", "--json", copy).out, on_host);
	json_object *leaf = rt_function(rt_test_json_parse(on_host), "leaf");
	cr_expect_eq(rt_test_json_int(leaf, "calls"), 300000);
	RT_EXPECT_CONTAINS(rt_test_json_string(leaf, "file"), "lives.c");
}

/* Blocks are compressed, so the readers are asked too. */
static void expect_no_secret_in(const char *id)
{
	const char *const *readers = RT_ARGV("info", "report", "tree");
	for (; *readers; readers++)
		cr_expect_null(strstr(json_object_to_json_string(RT_ASK(*readers, id)), SECRET));
}

Test(contents, the_store_is_private_and_has_nothing_of_any_environment)
{
	setenv("TOKEN", SECRET, 1);
	umask(0);
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *const *program = RT_ARGV(rt_program("plain.c"));
	rt_test_output(rt_daemon_record_command(NULL, rt_test_join(program, RT_ARGV("visible"))));
	rt_test_output(rt_service_command(program));
	expect_no_secret_in(rt_await_ended_trace(0));
	expect_no_secret_in(rt_await_ended_trace(1));
	cr_expect_eq(rt_test_run(RT_ARGV("grep", "-rq", "visible", daemon->store)).status, 0);
	RT_EXPECT_TEXT(rt_test_run(RT_ARGV("grep", "-rl", SECRET, daemon->store, daemon->log)).out,
		       "");
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV("find", daemon->store, "-perm", "/077")), "");
}
