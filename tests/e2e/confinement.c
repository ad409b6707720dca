/* A program with few rights ends in a trace or in a reason, and is never changed. */
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

enum {
	NOBODY = 65534
};

#define NEED_ROOT() cr_assert(geteuid() == 0, "this test changes its user, and so needs root")

static const char *parent_tree(const char *scenario)
{
	return rt_test_format("%s\n"
			      "  before\n"
			      "  after\n"
			      "-- thread\n"
			      "in_thread\n"
			      "  after\n",
			      scenario);
}

static const char *family_tree(const char *scenario)
{
	return rt_test_format("%s"
			      "-- process\n"
			      "%s (inherited)\n"
			      "  after\n",
			      parent_tree(scenario), scenario);
}

static const char *number(long value)
{
	return rt_test_format("%ld", value);
}

static struct rt_recording record(const struct rt_toolchain *toolchain,
				  const char *const *arguments)
{
	const char *program = rt_compile(toolchain, "confinement.c", NULL);
	return rt_record_unharmed(NULL, rt_test_join(RT_ARGV(program), arguments));
}

/* The parent's tree is whole. So is its child's, or else `record` names the cause. */
static void expect_child_or_reason(const char *const *arguments, const char *reason)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = record(toolchain, arguments);
		RT_EXPECT_TEXT(recording.result.out, "child: 0\n");
		rt_expect_lines(toolchain->name, rt_tree_text(recording.trace),
				strstr(recording.result.err, reason) ? parent_tree(*arguments)
								     : family_tree(*arguments));
	}
}

Test(confinement, a_program_may_change_its_root)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "confinement.c", NULL);
		rt_expect_toolchain_tree(
			toolchain,
			RT_ARGV("unshare", "-r", program, "changes_root", rt_test_scratch()),
			family_tree("changes_root"));
	}
}

Test(confinement, a_program_may_drop_its_rights)
{
	NEED_ROOT();
	rt_expect_tree("confinement.c", family_tree("drops_rights"));
}

Test(confinement, a_setuid_program_keeps_its_user_and_the_cause_is_named)
{
	NEED_ROOT();
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program =
			rt_copy_binary(rt_compile(toolchain, "confinement.c", NULL), "setuid");
		cr_assert(chown(program, NOBODY, NOBODY) == 0 && chmod(program, 04755) == 0);
		struct rt_recording recording =
			rt_record_unharmed(NULL, RT_ARGV(program, "tells_user"));
		RT_EXPECT_TEXT(recording.result.out, "65534\n");
		RT_EXPECT_CONTAINS(recording.result.err, "setuid");
	}
}

Test(confinement, a_program_that_limits_its_address_space_has_all_of_it)
{
	expect_child_or_reason(RT_ARGV("limits_itself", number(RLIMIT_AS), number(200 << 20)),
			       "address space");
}

Test(confinement, a_program_may_limit_its_file_size)
{
	expect_child_or_reason(RT_ARGV("limits_itself", number(RLIMIT_FSIZE), "0"), "file size");
}

Test(confinement, a_program_may_limit_its_descriptors)
{
	expect_child_or_reason(RT_ARGV("limits_itself", number(RLIMIT_NOFILE), "0"), "descriptors");
}

static void expect_bare_filter_borne(const char *how, long action)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = record(
			toolchain, RT_ARGV("writes_and_blocks_signals", how, number(action)));
		RT_EXPECT_TEXT(recording.result.out, "done\n");
		rt_expect_lines(toolchain->name, rt_merged_paths(recording.trace),
				"writes_and_blocks_signals 1\n"
				"writes_and_blocks_signals;after 100000\n"
				"writes_and_blocks_signals;before 1\n");
	}
}

Test(confinement, a_filter_that_kills_is_never_set_off)
{
	expect_bare_filter_borne("prctl", SECCOMP_RET_KILL_PROCESS);
	expect_bare_filter_borne("seccomp", SECCOMP_RET_TRAP);
}

Test(confinement, a_filter_may_fail_every_system_call)
{
	expect_bare_filter_borne("seccomp", SECCOMP_RET_ERRNO | EPERM);
}

Test(confinement, a_filter_that_kills_is_not_set_off_in_a_new_thread_or_child)
{
	expect_child_or_reason(
		RT_ARGV("filtered_family", "seccomp", number(SECCOMP_RET_KILL_PROCESS)), "seccomp");
}

/* The scenario's last leave is lost too, if it gets that far. */
static void expect_counted_loss(const char *const *arguments, int status, int lost)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = record(toolchain, arguments);
		cr_expect_eq(recording.result.status, status);
		RT_EXPECT_CONTAINS(recording.result.err, "seccomp");
		json_object *info = rt_ask("info", recording.trace, NULL);
		cr_expect_eq(rt_test_json_int(info, "events"), 3);
		cr_expect_eq(rt_test_json_int(info, "lost_events"), lost);
	}
}

Test(confinement, a_filter_that_forbids_blocking_signals_ends_in_a_counted_loss_and_a_reason)
{
	expect_counted_loss(RT_ARGV("only_writes", "prctl", number(SECCOMP_RET_KILL_PROCESS)), 0,
			    200001);
}

Test(confinement, strict_mode_ends_in_a_counted_loss_and_a_reason)
{
	expect_counted_loss(RT_ARGV("strict"), 3, 200000);
}

Test(confinement, an_exit_under_a_filter_is_no_crash)
{
	const char *kill = number(SECCOMP_RET_KILL_PROCESS);
	const char *const *const scenarios[] = {
		RT_ARGV("writes_and_blocks_signals", "prctl", kill),
		RT_ARGV("only_writes", "prctl", kill),
		RT_ARGV("strict"),
	};
	/* Under a shell, so that no wait status tells. */
	const char *const *shell = RT_ARGV("sh", "-c", "\"$@\"; true", "sh",
					   rt_compile(rt_usual_toolchain, "confinement.c", NULL));
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		const char *trace = rt_record(NULL, rt_test_join(shell, scenarios[i])).trace;
		cr_expect_null(json_object_object_get(rt_ask("info", trace, NULL), "deaths"), "%s",
			       scenarios[i][0]);
	}
}

static void expect_own_filter_borne(const char *const *command, int lost)
{
	const struct rt_recording recording = rt_record_unharmed(NULL, command);
	RT_EXPECT_TEXT(recording.result.out, "done\n");
	RT_EXPECT_CONTAINS(recording.result.err, "by a `syscall` of its own");
	cr_expect_eq(rt_test_json_int(rt_ask("info", recording.trace, NULL), "lost_events"), lost);
}

Test(confinement, a_filter_that_the_c_library_does_not_see_is_never_set_off)
{
	const struct rt_toolchain *hookless = &rt_hookless_toolchain;
	const char *library =
		rt_compile(hookless, "own_filter.c", RT_ARGV("-DPART=1", "-shared", "-fPIC"));
	RT_EACH_ENTRY_POINT(toolchain)
	{
		expect_own_filter_borne(RT_ARGV(rt_compile(toolchain, "own_filter.c", NULL)), 2);
		expect_own_filter_borne(
			RT_ARGV(rt_compile(toolchain, "own_filter.c", RT_ARGV("-DPART=2")),
				library),
			2);
	}
	const char *const *linked =
		rt_test_join(RT_ARGV("-static"), rt_link_flags(rt_usual_toolchain));
	expect_own_filter_borne(RT_ARGV(rt_compile(rt_usual_toolchain, "own_filter.c", linked)), 2);
	expect_own_filter_borne(
		RT_ARGV(rt_compile(rt_usual_toolchain, "own_filter.c", RT_ARGV("-DBY_HAND"))), 2);
	const char *bystander = rt_compile(hookless, "own_filter.c", NULL);
	expect_own_filter_borne(RT_ARGV(bystander), 0);
	expect_own_filter_borne(RT_ARGV("sh", "-c", "\"$0\"; exit $?", bystander), 0);
}

Test(confinement, code_that_only_has_the_bytes_of_a_filters_syscall_is_recorded)
{
	const char *program =
		rt_compile(rt_usual_toolchain, "own_filter.c", RT_ARGV("-DLOOK_ALIKE"));
	rt_expect_counts(rt_record_unharmed(NULL, RT_ARGV(program)).trace, "afterwards 1\n");
}

Test(confinement, a_filter_is_seen_by_each_way_through_the_c_library_and_in_a_static_program)
{
	const char *const *linked =
		rt_test_join(RT_ARGV("-static"), rt_link_flags(rt_usual_toolchain));
	for (int is_static = 0; is_static < 2; is_static++) {
		const char *program =
			rt_compile(rt_usual_toolchain, "confinement.c", is_static ? linked : NULL);
		for (const char *const *how = RT_ARGV("prctl", "SYS_prctl", "seccomp"); *how; how++)
			rt_expect_counts(
				rt_record_unharmed(NULL,
						   RT_ARGV(program, "writes_and_blocks_signals",
							   *how, number(SECCOMP_RET_KILL_PROCESS)))
					.trace,
				"after 100000\nbefore 1\n");
	}
}

Test(confinement, a_filter_is_heeded_by_a_process_that_is_not_recording_just_then)
{
	const char *kill = number(SECCOMP_RET_KILL_PROCESS);
	RT_EXPECT_TEXT(
		record(rt_usual_toolchain, RT_ARGV("filtered_clone", "prctl", kill)).result.out,
		"done\nchild: 0\n");
	RT_EXPECT_TEXT(record(rt_usual_toolchain, RT_ARGV("two_filters", "prctl", kill)).result.out,
		       "done\n");
}
