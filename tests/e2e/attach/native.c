/* What a recording holds when it was attached, and how it ends. */
#include <signal.h>
#include <unistd.h>

#include "e2e/attach/attaching.h"
#include "e2e/harness/tree.h"

#define UNBOUND "libc.so.6 off"

static struct rt_test_process *start(const struct rt_toolchain *toolchain)
{
	return rt_start_service(NULL, rt_compile(toolchain, "service.c", NULL));
}

static struct rt_test_process *start_telling_owner(const struct rt_toolchain *toolchain)
{
	return rt_start_service(NULL, rt_compile(toolchain, "service.c", RT_ARGV("-DTELLS_OWNER")));
}

static const char *trace_of(struct rt_test_process *service, const char *const *options,
			    const char *command)
{
	struct rt_attached attached = rt_attach(rt_test_pid(service), options);
	rt_tell_service(service, command);
	return rt_detach(attached);
}

Test(attach, counts_are_exact_with_every_compiler_and_kind_of_hook)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_test_process *service = start(toolchain);
		const char *trace = trace_of(service, RT_ARGV("--budget", "off"), "work 50000");
		rt_expect_counts(trace, "work 1\napple 50000\npear 50000\n");
		rt_expect_nothing_lost(trace);
		rt_expect_clean_end(service, "");
	}
}

Test(attach, hooks_are_rebound_however_the_program_was_linked)
{
	const char *const *const ways[] = {RT_ARGV("-Wl,-z,now,-z,relro"), RT_ARGV("-fno-plt"),
					   RT_ARGV("-no-pie", "-fno-pie"),
					   RT_ARGV("-Wl,-z,norelro")};
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
		struct rt_test_process *service = rt_start_service(
			NULL, rt_compile(rt_usual_toolchain, "service.c", ways[i]));
		rt_expect_attachable(service, rt_test_pid(service));
		rt_expect_clean_end(service, "");
	}
}

Test(attach, each_attach_has_its_own_selection_and_leaves_no_more_behind)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *service = start(toolchain);
		RT_EXPECT_TEXT(
			rt_merged_paths(trace_of(service, RT_ARGV("--only", "apple"), "work 3")),
			"apple 3\n");
		const char *footprint = rt_footprint(rt_test_pid(service));
		rt_tell_service(service, "work 1000");
		RT_EXPECT_TEXT(rt_merged_paths(trace_of(
				       service, RT_ARGV("--skip", "apple", "--ring-size", "1M"),
				       "work 4")),
			       "work 1\nwork;pear 4\n");
		RT_EXPECT_TEXT(rt_merged_paths(trace_of(service, RT_ARGV("--clock", "monotonic"),
							"work 5")),
			       "work 1\nwork;apple 5\nwork;pear 5\n");
		RT_EXPECT_TEXT(rt_footprint(rt_test_pid(service)), footprint);
		rt_expect_clean_end(service, "");
	}
}

Test(attach, jumps_fibers_vfork_and_thread_names_are_seen)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *service = start(toolchain);
		RT_EXPECT_TEXT(rt_tree_text(trace_of(service, NULL, "jump")),
			       "jump\n  inner (unwound)\n  after\n");
		RT_EXPECT_TEXT(rt_merged_paths(trace_of(service, NULL, "fiber")),
			       "fiber 1\nfiber;pear 1\non_fiber 1\non_fiber;apple 1\n");
		RT_EXPECT_TEXT(rt_merged_paths(trace_of(service, NULL, "spawn")),
			       "[unknown callers] 0\n[unknown callers];in_child 1\nspawn "
			       "1\nspawn;after 1\n");
		RT_EXPECT_CONTAINS(
			rt_test_output(RT_ARGV(RT_RINGTRACE, "info",
					       trace_of(service, NULL, "name"), "--json")),
			"orchard");
		rt_expect_clean_end(service, "");
	}
}

Test(attach, a_library_that_is_loaded_meanwhile_is_traced)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *service = start(toolchain);
		const char *load = rt_test_format(
			"load %s", rt_compile(toolchain, "plugin.c",
					      RT_ARGV("-shared", "-fPIC", "-DNAME=plum")));
		RT_EXPECT_TEXT(rt_merged_paths(trace_of(service, NULL, load)),
			       "plugin_loaded 1\nplugin_run 1\nplugin_run;plum 1\n");
		RT_EXPECT_TEXT(rt_merged_paths(trace_of(service, NULL, load)),
			       "plugin_run 1\nplugin_run;plum 1\n");
		rt_expect_clean_end(service, "");
	}
}

Test(attach, a_child_that_leaves_its_family_is_traced_and_put_back)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *service = start_telling_owner(toolchain);
		struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
		rt_tell_service(service, "hand_over");
		RT_EXPECT_TEXT(rt_tell_service(service, "owner"), "libringtrace-agent.so on");
		rt_expect_counts(rt_detach(attached), "in_child 1\n");
		RT_EXPECT_TEXT(rt_tell_service(service, "owner"), UNBOUND);
		rt_expect_attachable(service,
				     (pid_t)strtol(rt_tell_service(service, "pid"), NULL, 10));
		rt_expect_clean_end(service, "");
	}
}

Test(attach, it_ends_when_the_time_is_up)
{
	struct rt_test_process *service = start_telling_owner(rt_usual_toolchain);
	struct rt_test_result result = rt_test_run(rt_attach_command(
		rt_new_trace_path(), rt_test_pid(service), RT_ARGV("--for", "20ms")));
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(result.err, "no calls were recorded");
	RT_EXPECT_TEXT(rt_tell_service(service, "owner"), UNBOUND);
	rt_expect_clean_end(service, "");
}

Test(attach, it_ends_when_the_target_exits_or_execs)
{
	for (const char *const *way = RT_ARGV("quit\n", "exec\n"); *way; way++) {
		struct rt_test_process *service = start(rt_usual_toolchain);
		struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
		rt_tell_service(service, "work 7");
		rt_test_send(service, *way);
		rt_expect_counts(rt_await_detach(attached), "apple 7\n");
		rt_expect_clean_end(service, "");
	}
}

Test(attach, the_guardian_puts_the_hooks_back_when_ringtrace_is_killed)
{
	struct rt_test_process *service = start_telling_owner(rt_usual_toolchain);
	struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
	kill(rt_test_pid(attached.ringtrace), SIGKILL);
	while (strcmp(rt_tell_service(service, "owner"), UNBOUND) != 0)
		continue;
	cr_expect_eq(rt_test_finish(attached.ringtrace).signal, SIGKILL);
	rt_expect_clean_end(service, "");
}

Test(attach, the_heir_of_a_killed_guardian_detaches)
{
	struct rt_test_process *service = start_telling_owner(rt_usual_toolchain);
	struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
	kill(rt_only_child(rt_only_child(rt_test_pid(attached.ringtrace))), SIGKILL);
	RT_EXPECT_CONTAINS(rt_test_finish(attached.ringtrace).out, "the guardian was killed");
	RT_EXPECT_TEXT(rt_tell_service(service, "owner"), UNBOUND);
	rt_expect_clean_end(service, "");
}

Test(attach, the_next_attach_cleans_up_if_both_are_killed)
{
	struct rt_test_process *service = start_telling_owner(rt_usual_toolchain);
	struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
	pid_t heir = rt_only_child(rt_test_pid(attached.ringtrace)), guardian = rt_only_child(heir);
	kill(heir, SIGKILL);
	kill(guardian, SIGKILL);
	RT_EXPECT_CONTAINS(rt_test_finish(attached.ringtrace).out, "its heir were killed");
	rt_tell_service(service, "work 100000");
	rt_expect_attachable(service, rt_test_pid(service));
	RT_EXPECT_TEXT(rt_tell_service(service, "owner"), UNBOUND);
	rt_expect_clean_end(service, "");
}

Test(attach, ps_says_what_each_process_offers)
{
	struct rt_test_process *cyg = start(rt_usual_toolchain),
			       *none = start(&rt_hookless_toolchain);
	json_object *all =
		rt_test_json_parse(rt_test_output(RT_ARGV(RT_RINGTRACE, "ps", "--json")));
	const char *rows = "";
	RT_JSON_EACH (row, all, "processes") {
		int64_t pid = rt_test_json_int(row, "pid");
		if (pid == rt_test_pid(cyg) || pid == rt_test_pid(none))
			rows = rt_test_format(
				"%s%d %s %s\n", rows, (int)pid,
				json_object_get_string(rt_test_json_at(row, "offers", 0)),
				rt_test_json_field(row, "obstacle") ? "barred" : "free");
	}
	RT_EXPECT_TEXT(rows, rt_test_format("%d cyg free\n", rt_test_pid(cyg)));
	rt_test_suspend(none);
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "ps",
						  rt_test_format("%d", rt_test_pid(none)))),
			   "cannot attach: it is stopped");
}
