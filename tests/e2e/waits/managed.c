/* The runtime's pauses show in the calls that they delayed, and in no others. */
#include <stdlib.h>

#include "e2e/attach/attaching.h"
#include "e2e/service/recorded.h"
#include "e2e/waits/causes.h"
#include "support/dotnet.h"

#define ONLY "--only", "Planted.*"

static const char *const *command(int version)
{
	/* Or the runtime stops its threads to change tiers, which is no planted cause. */
	setenv("DOTNET_TieredCompilation", "0", 1);
	return rt_test_join(
		RT_ARGV(rt_dotnet_host(version)),
		RT_ARGV(rt_dotnet_compile(version, "Pauses", RT_ARGV("Pauses.cs"), NULL)));
}

static const char *order(struct rt_test_process *program)
{
	rt_test_send(program, "\n");
	return rt_test_read_line(program);
}

static void expect_collections(const char *trace)
{
	json_object *slow =
		rt_test_json_at(rt_ask("slow", trace, RT_ARGV("Planted.Collecting")), "slowest", 0);
	cr_expect_gt(rt_test_json_count(slow, "collections"), 0);
	RT_JSON_EACH (collection, slow, "collections") {
		cr_expect_eq(rt_test_json_int(collection, "generation"), 2);
		RT_EXPECT_TEXT(rt_test_json_string(collection, "reason"), "induced");
		cr_expect_not(rt_test_json_bool(collection, "background"));
	}
	RT_EXPECT_CONTAINS(
		rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", trace, "Planted.Collecting")),
		"stopped by a gen 2 collection (induced)");
	bool is_still_concurrent = false;
	RT_JSON_EACH (collection, rt_ask("info", trace, NULL), "collections")
		is_still_concurrent |= rt_test_json_bool(collection, "background");
	cr_expect(is_still_concurrent);
}

static void expect_causes(const char *trace, const char *said)
{
	static const char *const causes[][2] = {
		{"Spinning", "on_cpu_ns"}, {"Sleeping", "blocked_ns"}, {"Locking", "lock_ns"}};
	json_object *report = rt_ask("report", trace, NULL);
	for (size_t i = 0; i < sizeof(causes) / sizeof(*causes); i++) {
		json_object *row = rt_function(report, rt_test_format("Planted.%s", causes[i][0]));
		int64_t own_ns = rt_own_ns(said, causes[i][0]);
		rt_expect_part(row, causes[i][1],
			       own_ns - rt_part_ns(row, "jit_ns") - rt_part_ns(row, "preempted_ns"),
			       own_ns);
	}
	/* The runtime's own sum. Between pauses, a busy machine holds up GC.Collect at its locks.
	 */
	int64_t paused_ns = rt_own_ns(said, "Paused");
	rt_expect_part(rt_function(report, "Planted.Collecting"), "gc_ns", paused_ns,
		       rt_own_ns(said, "Collecting"));
	json_object *computing = rt_function(report, "Planted.Computing");
	cr_expect_geq(rt_part_ns(computing, "gc_ns"),
		      (paused_ns - rt_part_ns(computing, "preempted_ns")) * 9 / 10);
	cr_expect_gt(rt_part_ns(computing, "gc_ns"), 0);
	cr_expect_eq(rt_part_ns(rt_function(report, "Planted.Dozing"), "gc_ns"), 0);
	cr_expect_gt(rt_part_ns(rt_function(report, "Planted.Compiling"), "jit_ns"), 0);
	RT_EXPECT_CONTAINS(said, "mode Interactive");
	expect_collections(trace);
}

static void expect_causes_from_launch(int version)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *program =
		rt_start_waiting(rt_record_command(trace, RT_ARGV(ONLY), command(version)));
	const char *said = order(program);
	cr_expect_eq(rt_test_finish(program).status, 0);
	expect_causes(trace, said);
}

Test(pauses, four_planted_calls_get_their_causes)
{
	RT_EACH_DOTNET (version)
		expect_causes_from_launch(version);
}

Test(pauses, so_they_do_under_the_server_collector)
{
	setenv("DOTNET_gcServer", "1", 1);
	/* Or it pauses to change its number of heaps, in or after the planted call. */
	setenv("DOTNET_GCDynamicAdaptationMode", "0", 1);
	expect_causes_from_launch(RT_NEWEST_DOTNET);
}

Test(pauses, a_change_in_the_number_of_heaps_is_no_background_collection)
{
	setenv("DOTNET_gcServer", "1", 1);
	const char *trace =
		rt_record(RT_ARGV(ONLY), rt_test_join(RT_ARGV("sh", "-c", "echo | \"$@\"", "sh"),
						      command(RT_NEWEST_DOTNET)))
			.trace;
	expect_collections(trace);
	RT_JSON_EACH (collection, rt_ask("info", trace, NULL), "collections")
		cr_expect_str_neq(rt_test_json_string(collection, "reason"), "unknown");
}

Test(pauses, so_they_do_after_a_second_attach)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *program = rt_start_waiting(command(version));
		rt_test_output(rt_attach_command(rt_new_trace_path(), rt_test_pid(program),
						 RT_ARGV("--only", "Pauses.Cold", "--for", "1ms")));
		struct rt_attached attached = rt_attach(rt_test_pid(program), RT_ARGV(ONLY));
		const char *said = order(program);
		expect_causes(rt_detach(attached), said);
		cr_expect_eq(rt_test_finish(program).status, 0);
	}
}
