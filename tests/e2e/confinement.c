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
