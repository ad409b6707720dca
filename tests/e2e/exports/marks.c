/* What is no plain, whole, native call is shown as what it is. */
#include "e2e/exports/messages.h"
#include "e2e/exports/readers.h"
#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "support/dotnet.h"

enum {
	MAIN = 1,
	PARSE,
	TINY,
	MANAGED,
};

static void define_managed_function(struct rt_script *script)
{
	Rt__Module module = RT__MODULE__INIT;
	module.id = 2;
	module.path = rt_text_field("/app/Shop.dll");
	module.runtime = RT__RUNTIME__RUNTIME_CLR;
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_MODULE, &module.base);
	Rt__Function function = RT__FUNCTION__INIT;
	function.id = MANAGED;
	function.module = module.id;
	function.name = rt_text_field("Shop.Add");
	Rt__Functions functions = RT__FUNCTIONS__INIT;
	functions.n_functions = 1;
	functions.functions = (Rt__Function *[]){&function};
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS, &functions.base);
}

static void lose_events(struct rt_script *script)
{
	RT_SCRIPT_OP(script, RT_OP_CLOSE, 10, RT_CLOSE_GAP);
	Rt__Gap gap = RT__GAP__INIT;
	gap.thread = script->thread;
	gap.start_ticks = script->builder.columns.ticks;
	gap.end_ticks = gap.start_ticks + 1000;
	gap.lost_events = 1234;
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_GAP, &gap.base);
	RT_SCRIPT_OP(script, RT_OP_REOPEN, 1000, rt_script_callee(MAIN, false), RT_FRAME_INHERITED);
}

/* A probe costs 2 ns. Calls of no length lie at the very start and end of their caller. */
static const char *sample(void)
{
	RT_SCRIPT script = {
		.names = RT_ARGV("main", "parse", "tiny"), .probe_ticks = 2, .block_ops = 3};
	rt_script_begin(&script);
	define_managed_function(&script);
	rt_script_add_label(&script, 1, "System.Oops");
	rt_script_enter(&script, 0, MAIN);
	rt_script_enter(&script, 100, PARSE);
	for (uint64_t delta = 0; delta <= 50; delta += 50) {
		rt_script_op(&script, RT_OP_ENTER + rt_script_callee(TINY, true), delta, NULL, 0);
		rt_script_leave(&script, 0);
	}
	RT_SCRIPT_OP(&script, RT_OP_CLOSE, 0, RT_CLOSE_UNWOUND);
	lose_events(&script);
	rt_script_enter(&script, 40, MANAGED);
	RT_SCRIPT_OP(&script, RT_OP_THROWN_LEAVE, 300, 1);
	Rt__Muted muted = RT__MUTED__INIT;
	muted.function = TINY;
	muted.ticks = RT_SCRIPT_START + 1400;
	rt_script_message(&script, RT__MESSAGE_TYPE__MESSAGE_MUTED, &muted.base);
	return rt_script_finish(&script);
}

static const char *lines_of(json_object *answer)
{
	const char *lines = "";
	RT_JSON_EACH (row, answer, "rows")
		lines = rt_test_format("%s%s\n", lines, rt_test_json_string(row, "line"));
	return lines;
}

static json_object **query_both(const char *trace, const char *sql)
{
	return rt_query_timelines(sql, RT_ARGV(rt_export_for(RT_READ_PERFETTO, trace, NULL),
					       rt_export_for(RT_READ_CHROME, trace, NULL)));
}

Test(marks, timelines_have_raw_times_and_tell_what_was_not_seen)
{
	json_object **answers = query_both(
		sample(),
		"select printf('%d+%d %*s%s [%s] %s', ts, dur, 2 * depth, '', slice.name, category,"
		"  ifnull((select group_concat(mark, ' ') from"
		"    (select substr(key, instr(key, '.') + 1) || '=' || display_value as mark"
		"     from args where arg_set_id = slice.arg_set_id"
		"     and (key glob 'debug.*' or key glob 'args.*') order by key)), '-')) as line"
		" from slice order by ts, category in ('gap', 'muted'), id");
	for (int i = 0; i < 2; i++)
		RT_EXPECT_TEXT(
			lines_of(answers[i]),
			"0+160 main [native] corrected_ns=150 end=gap\n"
			"100+50   parse [native] corrected_ns=42 end=unwound\n"
			"100+0     tiny [native,inlined] corrected_ns=-2\n"
			"150+0     tiny [native,inlined] corrected_ns=-2\n"
			"160+1000 1,234 events of thread 101 were lost because the ring was full "
			"[gap] -\n"
			"1160+340 main [native] corrected_ns=336 end=unfinished origin=inherited\n"
			"1200+300   Shop.Add [clr] corrected_ns=298 end=thrown "
			"exception=System.Oops\n"
			"1400+0 tiny is not recorded from here on [muted] -\n");
}

Test(marks, a_program_and_the_one_it_execs_are_two_processes)
{
	const char *trace = rt_record(NULL, RT_ARGV(rt_program("processes.c"), "execs")).trace;
	json_object **answers = query_both(
		trace, "select printf('%s of %s: %s', thread.name, process.name,"
		       "  group_concat(slice.name)) as line from slice"
		       " join thread_track on track_id = thread_track.id join thread using (utid)"
		       " join process using (upid) where depth = 0 and category != 'wait'"
		       " group by upid order by min(ts)");
	long pid = rt_test_json_int(rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0),
				    "pid");
	RT_EXPECT_TEXT(lines_of(answers[0]), "processes of processes: execs\n"
					     "processes of processes: second_program\n");
	RT_EXPECT_TEXT(lines_of(answers[1]),
		       rt_test_format("processes of processes: execs\n"
				      "processes of processes (pid %ld): second_program\n",
				      pid));
}

Test(marks, perfetto_has_each_wait_under_its_thread_and_on_its_call)
{
	const char *trace = rt_record(NULL, RT_ARGV(rt_program("waits.c"))).trace;
	json_object **answers = rt_query_timelines(
		"with owned as (select slice.*, utid from slice"
		"  join thread_track on track_id = thread_track.id)"
		" select printf('%s %s %d', call.name, wait.name,"
		"  extract_arg(call.arg_set_id, 'debug.blocked_ns') >= wait.dur - 2) as line"
		" from owned as call join owned as wait using (utid)"
		" where wait.category = 'wait' and wait.name = 'blocked or waking' and wait.dur > "
		"45e6"
		"  and call.name in ('spinning', 'sleeping', 'locking')"
		"  and wait.ts between call.ts and call.ts + call.dur order by call.ts",
		RT_ARGV(rt_export_for(RT_READ_PERFETTO, trace, NULL)));
	RT_EXPECT_TEXT(lines_of(answers[0]),
		       "sleeping blocked or waking 1\nlocking blocked or waking 1\n");
}

Test(marks, perfetto_has_a_track_for_each_async_call)
{
	const char *program =
		rt_dotnet_compile(RT_NEWEST_DOTNET, "Async", RT_ARGV("Async.cs"), NULL);
	const char *trace = rt_record(RT_ARGV("--only", "Shapes.Both", "--only", "Shapes.Valued"),
				      RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET), program, "Kinds"))
				    .trace;
	json_object **answers = rt_query_timelines(
		"select printf('%s %s %d', call.name, group_concat(part.category),"
		"  sum(part.dur) = call.dur) as line"
		" from slice as call join slice as part on part.parent_id = call.id"
		" where call.category = 'async' group by call.id order by call.ts",
		RT_ARGV(rt_export_for(RT_READ_PERFETTO, trace, NULL)));
	RT_EXPECT_TEXT(lines_of(answers[0]), "Shapes.Valued running,await,running 1\n"
					     "Shapes.Both running,await,running 1\n"
					     "Shapes.Valued running,await,running 1\n");
}

Test(marks, speedscope_never_goes_back_and_names_what_a_thread_lacks)
{
	json_object *file = rt_test_json_parse(
		rt_test_output(RT_ARGV(RT_RINGTRACE, "export", sample(), "--to=speedscope")));
	json_object *profile = rt_test_json_at(file, "profiles", 0);
	const char *steps = "";
	RT_JSON_EACH (event, profile, "events")
		steps = rt_test_format("%s %s%ld@%ld", steps, rt_test_json_string(event, "type"),
				       (long)rt_test_json_int(event, "frame"),
				       (long)rt_test_json_int(event, "at"));
	RT_EXPECT_TEXT(steps, " O0@0 O1@98 O2@98 C2@98 O2@142 C2@142 C1@142 C0@150"
			      " O0@1160 O3@1198 C3@1496 C0@1496");
	RT_EXPECT_TEXT(rt_test_json_string(profile, "name"),
		       "app 100, worker 101; calls seen in part: 2; events lost: 1,234");
}

Test(marks, pprof_knows_inlined_copies_runtimes_and_losses)
{
	const char *file = rt_export_for(RT_READ_PPROF, sample(), NULL);
	const char *traces = rt_test_output(
		RT_ARGV("go", "tool", "pprof", "-traces", "-sample_index=calls", file));
	RT_EXPECT_CONTAINS(traces,
			   "File: app\n"
			   "1,234 events of thread 101 were lost because the ring was full\n"
			   "tiny is not recorded from here on\n");
	RT_EXPECT_CONTAINS(traces, "   runtime:  clr\n"
				   "         1   Shop.Add\n"
				   "             main\n");
	RT_EXPECT_CONTAINS(traces, "   runtime:  native\n"
				   "         2   tiny (inline)\n"
				   "             parse\n"
				   "             main\n");
}

Test(marks, tables_have_every_column)
{
	const char *const *export = RT_ARGV(RT_RINGTRACE, "export", sample(), "--to=csv");
	RT_EXPECT_TEXT(
		rt_test_output(rt_test_join(export, RT_ARGV("--weight=calls"))),
		"name,module,runtime,calls,inlined_calls,self_ns,total_ns,min_ns,p50_ns,p99_"
		"ns,max_ns,"
		"muted,signature,file,line,untimed_calls\r\n"
		"\"tiny\",\"app\",native,2,2,0,0,0,0,0,0,1,\"\",\"src/app.c\",3,0\r\n"
		"\"Shop.Add\",\"Shop.dll\",clr,1,0,298,298,298,298,298,298,0,\"\",\"\",0,0\r\n"
		"\"main\",\"app\",native,1,0,146,486,,,,,0,\"\",\"src/app.c\",1,0\r\n"
		"\"parse\",\"app\",native,1,0,46,46,42,42,42,42,0,\"\",\"src/app.c\",2,0\r\n");
	RT_EXPECT_TEXT(
		rt_test_output(rt_test_join(export, RT_ARGV("--rows=calls", "--from=1us"))),
		"name,module,runtime,inlined,process,pid,thread,tid,depth,start_ns,duration_ns,"
		"corrected_ns,self_ns,exception,origin,end\r\n"
		"\"Shop.Add\",\"Shop.dll\",clr,0,\"app\",100,\"worker\",101,1,1200,300,298,298,"
		"\"System.Oops\",called,thrown\r\n"
		"\"main\",\"app\",native,0,\"app\",100,\"worker\",101,0,1160,340,336,38,,inherited,"
		"unfinished\r\n");
}
