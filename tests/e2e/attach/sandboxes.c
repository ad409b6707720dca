/* Targets that are kept apart from us. Users and filters need root, so this suite does. */
#include <libgen.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "e2e/attach/attaching.h"
#include "support/files.h"

#define AS_NOBODY RT_AS("65534")

static void require_root(void)
{
	cr_assert_eq(geteuid(), 0, "this suite needs root");
}

TestSuite(sandboxes, .init = require_root);

static const char *public_copy(const char *binary, const char *name)
{
	cr_assert_eq(chmod(rt_test_scratch(), 0755), 0);
	return rt_copy_binary(binary, name);
}

/* For a mount namespace of the service's own. */
static const char *hide_install(void)
{
	return rt_test_format("mount -t tmpfs none '%s/../../agent-native'",
			      dirname(rt_test_format("%s", RT_RINGTRACE)));
}

Test(sandboxes, memory_deny_write_execute_and_harmless_filters)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_program("service.c"));
	rt_tell_service(service, "deny_write_execute");
	rt_tell_service(service, rt_test_format("forbid %d", SYS_reboot));
	rt_expect_attachable(service, rt_test_pid(service));
	rt_expect_clean_end(service, "");
}

Test(sandboxes, a_container_that_has_neither_our_files_nor_our_network)
{
	const char *enter = rt_test_format(
		"exec 3<\"$0\"; %s && mount -t tmpfs none /tmp && exec /proc/self/fd/3 \"$@\"",
		hide_install());
	struct rt_test_process *service =
		rt_start_service(RT_ARGV("unshare", "--mount", "--net", "--pid", "--fork",
					 "--mount-proc", "sh", "-c", enter),
				 rt_program("service.c"));
	pid_t pid = rt_only_child(rt_test_pid(service));
	RT_EXPECT_TEXT(rt_tell_service(service, "pid"), "1");
	rt_expect_attachable(service, pid);
	RT_EXPECT_CONTAINS(rt_maps(pid), "/memfd:libringtrace-agent.so");
	const char *footprint = rt_footprint(pid);
	rt_expect_attachable(service, pid);
	RT_EXPECT_TEXT(rt_footprint(pid), footprint);
	rt_expect_clean_end(service, "");
}

Test(sandboxes, another_user_with_or_without_a_user_namespace)
{
	const char *binary = public_copy(rt_program("service.c"), "service");
	const char *const *const wrappers[] = {
		RT_ARGV(AS_NOBODY), RT_ARGV(AS_NOBODY, "unshare", "--map-root-user", "--net")};
	for (size_t i = 0; i < sizeof(wrappers) / sizeof(*wrappers); i++) {
		struct rt_test_process *service = rt_start_service(wrappers[i], binary);
		rt_expect_attachable(service, rt_test_pid(service));
		rt_expect_clean_end(service, "");
	}
}

Test(sandboxes, another_users_process_is_refused_without_root)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_program("service.c"));
	rt_expect_refusal(
		rt_test_run(RT_ARGV(AS_NOBODY, public_copy(RT_RINGTRACE, "ringtrace"), "attach",
				    rt_test_format("%d", rt_test_pid(service)))),
		1, RT_ARGV("another user", "root"));
}

Test(sandboxes, a_user_patches_and_reads_a_process_of_their_own)
{
	const char *ringtrace = rt_copy_ringtrace();
	struct rt_test_process *service = rt_start_service(
		RT_ARGV(AS_NOBODY),
		public_copy(rt_compile(&rt_hookless_toolchain, "service.c", NULL), "service"));
	const char *pid = rt_test_format("%d", rt_test_pid(service));
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(AS_NOBODY, ringtrace, "stacks", pid)), "serve");

	cr_assert_eq(chmod(rt_test_scratch(), 0777), 0);
	struct rt_attached attached = {.trace = rt_new_trace_path()};
	attached.ringtrace = rt_test_start(RT_ARGV(AS_NOBODY, "sh", "-c", "exec \"$@\" 2>&1", "sh",
						   ringtrace, "attach", pid, "-o", attached.trace));
	RT_EXPECT_CONTAINS(rt_test_read_line(attached.ringtrace), "attached to 1 process");
	rt_tell_service(service, "work 3");
	rt_expect_counts(rt_detach(attached), "apple 3\n");
	rt_expect_clean_end(service, "");
}

/* ringtrace alone sees the groups, which lie over the processes' own files in its namespace. */
Test(sandboxes, a_unit_is_all_the_processes_in_its_control_group)
{
	const char *const groups[] = {"rt-shop.service", "rt-shop.service/workers",
				      "rt-shop.service2", "box.scope/system.slice/rt-shop.service"};
	struct rt_test_process *services[4];
	const char *script = "exec 2>&1";
	for (int i = 0; i < 4; i++) {
		services[i] = rt_start_service(NULL, rt_program("service.c"));
		const char *file = rt_test_path("group%d", i);
		rt_test_write_text(file, rt_test_format("0::/system.slice/%s\n", groups[i]));
		script = rt_test_format("%s && mount --bind '%s' /proc/%d/cgroup", script, file,
					rt_test_pid(services[i]));
	}
	struct rt_attached attached = {.trace = rt_new_trace_path()};
	attached.ringtrace = rt_test_start(RT_ARGV(
		"unshare", "--mount", "sh", "-c", rt_test_format("%s && exec \"$@\"", script), "sh",
		RT_RINGTRACE, "attach", "--unit", "rt-shop", "-o", attached.trace));
	RT_EXPECT_CONTAINS(rt_test_read_line(attached.ringtrace), "attached to 2 processes");
	for (int i = 0; i < 4; i++)
		rt_tell_service(services[i], rt_test_format("work %d", 1 << i));
	rt_expect_counts(rt_detach(attached), "work 2\napple 3\n");
}

Test(sandboxes, a_frozen_process_is_refused)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_program("service.c"));
	const char *script =
		"mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cold && "
		"printf 'populated 1\\nfrozen 1\\n' >cold/cgroup.events && "
		"echo 0::/cold >own && mount --bind own /proc/$0/cgroup && exec \"$@\"";
	const pid_t pid = rt_test_pid(service);
	rt_expect_refusal(rt_test_run(rt_test_join(RT_ARGV("unshare", "--mount", "sh", "-c", script,
							   rt_test_format("%d", pid)),
						   rt_attach_command(rt_new_trace_path(), pid,
								     RT_ARGV("--for", "1ms")))),
			  1, RT_ARGV("frozen", "systemctl thaw"));
}
