/* One call of an async method is one call, on whichever threads its slices run. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "e2e/dotnet/resident.h"
#include "support/files.h"

#define MS 1000000

static const char *const *scene(int version, bool is_debug, const char *const *words)
{
	const char *program = rt_dotnet_compile(version, "Async", RT_ARGV("Async.cs"),
						is_debug ? RT_ARGV("-optimize-") : NULL);
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), program), words);
}

static bool is_named(json_object *object, const char *name)
{
	return strcmp(rt_test_json_string(object, "name"), name) == 0;
}

#define SHAPES                                                                               \
	"--only", "Scenes.Kinds", "--only", "Shapes.*", "--skip", "*constructor*", "--skip", \
		"*async ?et*", "--skip", "*OnCompleted*"

static const char shape_paths[] =
	"Scenes.Kinds 1\n"
	"Scenes.Kinds;Shapes.Both 1\n"
	"Scenes.Kinds;Shapes.Both;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Both;Shapes.Plain 1\n"
	"Scenes.Kinds;Shapes.Both;Shapes.Plain;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Both;Shapes.Valued 1\n"
	"Scenes.Kinds;Shapes.Both;Shapes.Valued;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Cancelled 1\n"
	"Scenes.Kinds;Shapes.Fails 1\n"
	"Scenes.Kinds;Shapes.Generic<System.ValueTuple<int, string>> 1\n"
	"Scenes.Kinds;Shapes.Generic<System.ValueTuple<int, string>>;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Generic<long> 1\n"
	"Scenes.Kinds;Shapes.Generic<long>;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Generic<string> 1\n"
	"Scenes.Kinds;Shapes.Generic<string>;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Hurried 1\n"
	"Scenes.Kinds;Shapes.Hurried;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Light 1\n"
	"Scenes.Kinds;Shapes.Light;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Nested 1\n"
	"Scenes.Kinds;Shapes.Nested;Shapes.Nested [lambda] 1\n"
	"Scenes.Kinds;Shapes.Nested;Shapes.Nested [lambda];Shapes.Nested [local Local] 1\n"
	"Scenes.Kinds;Shapes.Nested;Shapes.Nested [lambda];Shapes.Nested [local "
	"Local];Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Never 1\n"
	"Scenes.Kinds;Shapes.Plain 1\n"
	"Scenes.Kinds;Shapes.Plain;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Pooled 2\n"
	"Scenes.Kinds;Shapes.Pooled;Shapes.After 2\n"
	"Scenes.Kinds;Shapes.Ready 1\n"
	"Scenes.Kinds;Shapes.Ready;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Sum 1\n"
	"Scenes.Kinds;Shapes.Sum;Shapes.Items 1\n"
	"Scenes.Kinds;Shapes.Sum;Shapes.Items [async DisposeAsync] 1\n"
	"Scenes.Kinds;Shapes.Sum;Shapes.Items [async MoveNextAsync] 3\n"
	"Scenes.Kinds;Shapes.Sum;Shapes.Items [async MoveNextAsync];Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Valued 1\n"
	"Scenes.Kinds;Shapes.Valued;Shapes.After 1\n"
	"Scenes.Kinds;Shapes.Void 1\n"
	"Scenes.Kinds;Shapes.Void;Shapes.After 1\n";

Test(async, every_kind_of_method_is_one_call_under_its_callers)
{
	RT_EACH_DOTNET (version) {
		for (int is_debug = 0; is_debug < 2; is_debug++)
			rt_expect_command_paths(RT_ARGV(SHAPES),
						scene(version, is_debug, RT_ARGV("Kinds")),
						shape_paths);
	}
}

Test(async, a_call_ends_as_its_task_does)
{
	const char *trace = rt_record(NULL, scene(RT_NEWEST_DOTNET, false, RT_ARGV("Kinds"))).trace;
	const char *ends = "";
	RT_JSON_EACH (call, rt_ask("replay", trace, NULL), "async_calls") {
		const char *end = rt_test_json_string(call, "end");
		if (strcmp(end, "returned") != 0)
			ends = rt_test_format("%s%s %s\n", ends, rt_test_json_string(call, "name"),
					      end);
	}
	RT_EXPECT_TEXT(ends, "Shapes.Fails thrown\n"
			     "Shapes.Never unfinished\n"
			     "Shapes.Cancelled thrown\n");
	json_object *never = rt_function(rt_ask("report", trace, NULL), "Shapes.Never");
	cr_expect_null(rt_test_json_field(never, "p50_ns"));
	cr_expect_null(rt_test_json_field(never, "wall_ns"));
}

struct marked {
	/* The outermost async call that gave the number to Mark, and how often any did. */
	json_object *call;
	int times;
};

static const char *place_key(json_object *call, int64_t levels_up)
{
	return rt_test_format("%" PRId64 " %" PRId64, rt_test_json_int(call, "tid"),
			      rt_test_json_int(call, "depth") - levels_up);
}

static json_object *call_with_id(json_object *calls, json_object *id)
{
	return id ? json_object_object_get(calls, json_object_get_string(id)) : NULL;
}

/* For each of `count` numbers. No async call, with those that it began, may have given two. */
static struct marked *find_marks(const char *trace, int count)
{
	struct marked *marks = rt_test_keep(calloc(count, sizeof(*marks)));
	json_object *replay = rt_ask("replay", trace, NULL);
	/* By id; and by thread and depth, the id of the latest slice there. */
	json_object *calls = json_object_new_object();
	RT_JSON_EACH (call, replay, "async_calls") {
		if (strcmp(rt_test_json_string(call, "name"), "Host.Time") != 0)
			json_object_object_add(
				calls,
				json_object_get_string(rt_test_json_field(call, "async_call")),
				json_object_get(call));
	}
	RT_JSON_EACH (call, replay, "calls") {
		json_object_object_add(calls, place_key(call, 0),
				       json_object_get(json_object_object_get(call, "async_call")));
		json_object *arguments = json_object_object_get(call, "arguments");
		json_object *owner =
			call_with_id(calls, json_object_object_get(calls, place_key(call, 1)));
		if (!arguments || !owner ||
		    !rt_test_json_bool(rt_test_json_at(call, "arguments", 0), "known"))
			continue;
		for (json_object *parent;
		     (parent = call_with_id(calls, rt_test_json_field(owner, "parent")));)
			owner = parent;
		json_object *mark =
			rt_test_json_field(rt_test_json_at(call, "arguments", 0), "value");
		json_object *earlier = json_object_object_get(owner, "mark");
		cr_assert(!earlier || json_object_equal(earlier, mark), "%s has a slice of %s",
			  json_object_get_string(owner), json_object_get_string(mark));
		json_object_object_add(owner, "mark", json_object_get(mark));
		cr_assert_lt(json_object_get_int(mark), count);
		marks[json_object_get_int(mark)].call = owner;
		marks[json_object_get_int(mark)].times++;
	}
	json_object_put(calls);
	return marks;
}

/* There are `count` calls to `name`, and each has all `times` calls of Mark with one number. */
static struct marked *expect_marks(const char *trace, const char *name, int count, int times)
{
	struct marked *marks = find_marks(trace, count);
	for (int i = 0; i < count; i++) {
		cr_assert_eq(marks[i].times, times, "%d was seen %d times", i, marks[i].times);
		cr_assert(is_named(marks[i].call, name));
	}
	json_object *report = rt_ask("report", trace, NULL);
	RT_JSON_EACH (row, report, "functions")
		cr_expect_neq(rt_test_json_int(row, "calls"), 0, "a slice belongs to no call");
	cr_expect_eq(rt_test_json_int(rt_function(report, name), "calls"), count);
	return marks;
}

Test(async, a_service_with_100_requests_in_flight_agrees_with_its_own_stopwatch)
{
	enum {
		REQUESTS = 300
	};
	RT_EACH_DOTNET (version) {
		const char *program = rt_test_format(
			"%s/AsyncService.dll",
			rt_copy_program(rt_dotnet_compile(version, "AsyncService",
							  RT_ARGV("AsyncService.cs"), NULL)));
		rt_dotnet_write_config(version, program, "Microsoft.AspNetCore.App");
		struct rt_recording run = rt_record(
			RT_ARGV("--args", "Shop.Mark"),
			RT_ARGV(rt_dotnet_host(version), program, rt_test_format("%d", REQUESTS)));
		cr_assert_eq(run.result.status, 0, "%s", run.result.err);
		rt_expect_nothing_lost(run.trace);

		const struct marked *marks = expect_marks(run.trace, "Shop.Handle", REQUESTS, 5);
		char *at = (char *)run.result.out;
		double within_sum = 0, around_sum = 0;
		for (int request = 0; request < REQUESTS; request++) {
			double within = strtod(at, &at), around = strtod(at, &at);
			double wall = rt_test_json_number(marks[request].call, "wall_ns");
			/* The two clocks may differ in rate by what NTP does to one. */
			cr_expect(wall >= within * 0.999 && wall <= around * 1.001,
				  "%.0f is not between %.0f and %.0f", wall, within, around);
			within_sum += within;
			around_sum += around;
		}
		json_object *row = rt_function(rt_ask("report", run.trace, NULL), "Shop.Handle");
		cr_expect_eq(rt_test_json_int(row, "completed_calls"), REQUESTS);
		cr_expect_geq(rt_test_json_number(row, "wall_ns"), within_sum * 0.98);
		cr_expect_leq(rt_test_json_number(row, "wall_ns"), around_sum * 1.02);
	}
}

Test(async, pooled_and_moved_state_is_never_taken_for_another_calls)
{
	RT_EACH_DOTNET (version) {
		const char *trace = rt_record(RT_ARGV("--args", "Crowd.Mark", "--ring-size", "64K"),
					      scene(version, false, RT_ARGV("Crowded", "100")))
					    .trace;
		expect_marks(trace, "Crowd.Member", 100, 30);
	}
}

static void prompt(struct rt_test_process *program)
{
	rt_test_send(program, "\n");
	RT_EXPECT_TEXT(rt_test_read_line(program), "waiting");
}

/* The first crowd leaves pooled state suspended as the gap begins, and the next ones reuse it. */
Test(async, a_gap_gives_no_slice_to_another_call)
{
	struct rt_test_process *crowds =
		rt_test_start(scene(RT_NEWEST_DOTNET, false, RT_ARGV("Crowds", "100")));
	RT_EXPECT_TEXT(rt_test_read_line(crowds), "waiting");
	struct rt_attached attached =
		rt_attach(rt_test_pid(crowds), RT_ARGV("--args", "Crowd.Mark", "--budget", "off",
						       "--ring-size", "128K"));
	rt_test_suspend(attached.ringtrace);
	prompt(crowds);
	kill(rt_test_pid(attached.ringtrace), SIGCONT);
	for (int i = 0; i < 3; i++)
		prompt(crowds);
	cr_expect_eq(rt_test_finish(crowds).status, 0);
	cr_expect_eq(rt_test_finish(attached.ringtrace).status, 0);

	cr_expect_gt(rt_test_json_int(rt_ask("report", attached.trace, NULL), "lost_events"), 0);
	cr_expect_gt(find_marks(attached.trace, 400)->times, 0);
}

#define ORDERS "--only", "Orders.*"

static const char *record_orders(const char *const *options)
{
	return rt_record(rt_test_join(RT_ARGV(ORDERS), options),
			 scene(RT_NEWEST_DOTNET, false, RT_ARGV("Ordered", "10")))
		.trace;
}

/* A loaded machine may hold up any call for longer, so the planted one is sought among them all. */
static void expect_planted_wait(const char *trace, const char *const *options)
{
	int found = 0;
	RT_JSON_EACH (call, rt_ask("slow", trace, rt_test_join(options, RT_ARGV("--top", "10"))),
		      "slowest") {
		RT_JSON_EACH (callee, rt_test_json_field(call, "tree"), "children") {
			RT_JSON_EACH (await, callee, "children")
				found += is_named(callee, "Orders.Query") &&
					 is_named(await, "await Task.Delay (Async.cs:104)") &&
					 rt_test_json_int(await, "total_ns") >= 300 * MS;
		}
	}
	cr_expect_geq(found, 1);
}

Test(async, slow_names_the_await_that_held_the_time)
{
	expect_planted_wait(record_orders(NULL), RT_ARGV("Orders.Handle"));
}

Test(async, slow_tells_what_held_up_a_callee_that_was_awaited)
{
	const char *trace =
		rt_record(NULL, scene(RT_NEWEST_DOTNET, false, RT_ARGV("Blocking"))).trace;
	json_object *call = rt_test_json_at(rt_ask("slow", trace, RT_ARGV("Scenes.AwaitsBlocking")),
					    "slowest", 0);
	cr_expect_geq(rt_test_json_int(call, "awaited_running_ns"), 200 * MS);
	cr_expect_geq(rt_test_json_int(rt_test_json_field(call, "awaited_split"), "blocked_ns"),
		      100 * MS);
	RT_EXPECT_CONTAINS(
		rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", trace, "Scenes.AwaitsBlocking")),
		"The call awaited calls that ran for ");
}

Test(async, a_trigger_goes_by_wall_time)
{
	expect_planted_wait(
		record_orders(RT_ARGV("--flight", "5s", "--when", "Orders.Handle>500ms")), NULL);
}

Test(async, a_summary_of_a_fast_recording_has_the_tree_and_the_wall_times)
{
	const char *trace = record_orders(RT_ARGV("--summary", "--fast"));
	RT_EXPECT_TEXT(rt_merged_paths(trace), "Orders.Handle 10\n"
					       "Orders.Handle;Orders.Log 10\n"
					       "Orders.Handle;Orders.Query 10\n");
	json_object *row = rt_function(rt_ask("report", trace, NULL), "Orders.Handle");
	cr_expect_eq(rt_test_json_int(row, "completed_calls"), 10);
	cr_expect_geq(rt_test_json_int(row, "max_ns"), 590 * MS);
}

Test(async, a_call_from_before_an_attach_is_given_to_no_other)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *relay =
			rt_test_start(scene(version, false, RT_ARGV("Relay")));
		RT_EXPECT_TEXT(rt_test_read_line(relay), "waiting");
		/* The second finds a call that the first has suspended. */
		for (int round = 0; round < 2; round++) {
			struct rt_attached attached =
				rt_attach(rt_test_pid(relay), RT_ARGV("--only", "Shapes.*"));
			for (int i = 0; i < 3; i++)
				prompt(relay);
			const char *trace = rt_detach(attached);
			RT_EXPECT_TEXT(rt_merged_paths(trace),
				       "Shapes.Plain 3\n"
				       "Shapes.Plain;Shapes.After 2\n"
				       "[unknown callers] 0\n"
				       "[unknown callers];Shapes.Plain [async] 0\n"
				       "[unknown callers];Shapes.Plain [async];Shapes.After 1\n");
			json_object *row =
				rt_function(rt_ask("report", trace, NULL), "Shapes.Plain");
			cr_expect_eq(rt_test_json_int(row, "completed_calls"), 2);
		}
		cr_expect_eq(rt_test_finish(relay).status, 0);
	}
}

Test(async, slices_of_a_call_that_was_running_at_an_attach_are_not_counted)
{
	struct rt_test_process *reader =
		rt_test_start(scene(RT_NEWEST_DOTNET, false, RT_ARGV("Reading")));
	RT_EXPECT_TEXT(rt_test_read_line(reader), "waiting");
	struct rt_attached attached = rt_attach(
		rt_test_pid(reader), RT_ARGV("--only", "Scenes.Read", "--only", "Shapes.Ready"));
	for (int i = 0; i < 3; i++)
		prompt(reader);
	RT_EXPECT_TEXT(rt_merged_paths(rt_detach(attached)),
		       "Scenes.Read 0\n"
		       "Scenes.Read;Scenes.Read [async] 0\n"
		       "Scenes.Read;Scenes.Read [async];Shapes.Ready 1\n"
		       "[unknown callers] 0\n"
		       "[unknown callers];Scenes.Read [async] 0\n"
		       "[unknown callers];Scenes.Read [async];Shapes.Ready 2\n");
	cr_expect_eq(rt_test_finish(reader).status, 0);
}

Test(async, calls_that_are_never_resumed_leave_room_for_others)
{
	const char *trace =
		rt_record(RT_ARGV("--only", "Shapes.*", "--summary"),
			  scene(RT_NEWEST_DOTNET, false, RT_ARGV("Abandoned", "300000")))
			.trace;
	RT_EXPECT_TEXT(rt_merged_paths(trace), "Shapes.Never 300000\n"
					       "Shapes.Plain 1\n"
					       "Shapes.Plain;Shapes.After 1\n");
}

Test(async, a_budget_mutes_a_hot_method_and_leaves_its_callers_whole)
{
	const char *trace =
		rt_record(RT_ARGV("--only", "Heat.*", "--budget", "10%", "--ring-size", "256K"),
			  scene(RT_NEWEST_DOTNET, false, RT_ARGV("Heated")))
			.trace;
	rt_expect_nothing_lost(trace);
	json_object *report = rt_ask("report", trace, NULL);
	cr_expect_null(rt_test_json_field(rt_function(report, "Heat.Hot"), "calls"));
	json_object *outer = rt_function(report, "Heat.Outer");
	cr_expect_eq(rt_test_json_int(outer, "completed_calls"), 1);
	RT_EXPECT_TEXT(rt_test_shell("'%s' export '%s' --to folded --weight calls | grep Mark | "
				     "LC_ALL=C sort",
				     RT_RINGTRACE, trace)
			       .out,
		       "Heat.Run;Heat.Mark 1\n"
		       "Heat.Run;Heat.Outer;Heat.Hot;Heat.Nest;Heat.Hot;Heat.Churn;Heat.Mark 1\n"
		       "Heat.Run;Heat.Outer;Heat.Mark 2\n");
	/* The first call outlasts Outer, but nothing is known of it from the muting on. */
	json_object *slowest =
		rt_test_json_at(rt_ask("slow", trace, RT_ARGV("Heat.Hot")), "slowest", 0);
	cr_expect_lt(rt_test_json_int(rt_test_json_field(slowest, "tree"), "total_ns"),
		     rt_test_json_int(outer, "max_ns"));
}

Test(async, a_method_in_visual_basic_is_one_call_too)
{
	const int version = RT_OLDEST_DOTNET;
	const char *program = rt_test_path("Basic.dll");
	const char *references =
		rt_dotnet_files(version, "packs/Microsoft.NETCore.App.Ref", "ref/*")[0];
	rt_test_output(RT_ARGV(
		rt_dotnet_host(version), rt_dotnet_files(version, "sdk", "*/bincore/vbc.dll")[0],
		"-noconfig", "-nostdlib", "-define:_MYTYPE=\\\"Empty\\\"", "-optimize",
		rt_test_format("-vbruntime:%s/Microsoft.VisualBasic.Core.dll", references),
		rt_test_format("-reference:%s/System.Runtime.dll", references),
		rt_test_format("-out:%s", program), rt_source_path("dotnet/Basic.vb")));
	rt_dotnet_write_config(version, program, "Microsoft.NETCore.App");
	rt_expect_command_paths(
		RT_ARGV("--only", "Basic.Later", "--only", "Basic.Mark", "--skip", "*[rc] ?et*"),
		RT_ARGV(rt_dotnet_host(version), program),
		"Basic.Later<int> 2\n"
		"Basic.Later<int>;Basic.Mark 4\n");
}
