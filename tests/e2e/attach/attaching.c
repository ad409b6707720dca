#include "e2e/attach/attaching.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>

const char *const *rt_attach_command(const char *trace, pid_t pid, const char *const *options)
{
	return rt_test_join(RT_ARGV(RT_RINGTRACE, "attach", rt_test_format("%d", pid), "-o", trace),
			    options);
}

struct rt_attached rt_attach(pid_t pid, const char *const *options)
{
	return rt_attach_behind(NULL, pid, options);
}

struct rt_attached rt_attach_behind(const char *const *wrapper, pid_t pid,
				    const char *const *options)
{
	struct rt_attached attached = {.trace = rt_new_trace_path()};
	attached.ringtrace = rt_test_start(rt_test_join(
		RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "sh"),
		rt_test_join(wrapper, rt_attach_command(attached.trace, pid, options))));
	const char *line = rt_test_read_line(attached.ringtrace);
	cr_assert(strstr(line, "attached to"), "%s", line);
	return attached;
}

const char *rt_await_detach(struct rt_attached attached)
{
	struct rt_test_result result = rt_test_finish(attached.ringtrace);
	cr_assert(result.status == 0 && strstr(result.out, "ringtrace: recorded ") == result.out,
		  "status %d:\n%s", result.status, result.out);
	return attached.trace;
}

const char *rt_detach(struct rt_attached attached)
{
	kill(rt_test_pid(attached.ringtrace), SIGINT);
	return rt_await_detach(attached);
}

int rt_soak_count(int usually, int in_full)
{
	return getenv("RT_SOAK") ? in_full : usually;
}

static size_t count_entries(pid_t pid, const char *folder)
{
	glob_t found;
	cr_assert_eq(glob(rt_test_format("/proc/%d/%s/*", pid, folder), 0, NULL, &found), 0);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

const char *rt_maps(pid_t pid)
{
	return rt_test_output(RT_ARGV("cat", rt_test_format("/proc/%d/maps", pid)));
}

pid_t rt_only_child(pid_t pid)
{
	const char *list = rt_test_format("/proc/%d/task/%d/children", pid, pid);
	pid_t child = (pid_t)strtol(rt_test_output(RT_ARGV("cat", list)), NULL, 10);
	cr_assert_gt(child, 0);
	return child;
}

const char *const *rt_preloading(const char *library)
{
	const char *name = strrchr(library, '/') + 1;
	const char *search = rt_test_format("LD_LIBRARY_PATH=%.*s", (int)(name - library), library);
	return rt_test_join(RT_ARGV("env", search), RT_ARGV(rt_test_format("LD_PRELOAD=%s", name)));
}

const char *const *rt_meddling(const char *order)
{
	const char *library =
		rt_compile(&rt_hookless_toolchain, "meddle.c", RT_ARGV("-shared", "-fPIC"));
	return rt_test_join(rt_preloading(library),
			    RT_ARGV("ASAN_OPTIONS=verify_asan_link_order=0", order));
}

const char *rt_footprint(pid_t pid)
{
	size_t mappings = 0;
	for (const char *letter = rt_maps(pid); *letter; letter++)
		mappings += *letter == '\n';
	return rt_test_format("%zu threads, %zu descriptors, %zu mappings",
			      count_entries(pid, "task"), count_entries(pid, "fd"), mappings);
}

struct rt_test_process *rt_start_service(const char *const *wrapper, const char *binary)
{
	struct rt_test_process *service =
		rt_test_start(rt_test_join(wrapper, RT_ARGV(binary, "serve")));
	rt_tell_service(service, "work 0");
	return service;
}

const char *rt_tell_service(struct rt_test_process *service, const char *command)
{
	rt_test_send(service, rt_test_format("%s\n", command));
	const char *answer = rt_test_read_line(service);
	int length = (int)strlen(answer) - 2;
	cr_assert(length >= 0 && strcmp(answer + length, "ok") == 0, "%s", answer);
	return rt_test_format("%.*s", length ? length - 1 : 0, answer);
}

void rt_expect_attachable(struct rt_test_process *service, pid_t pid)
{
	struct rt_attached attached = rt_attach(pid, NULL);
	rt_tell_service(service, "work 100");
	rt_expect_counts(rt_detach(attached), "work 1\napple 100\npear 100\n");
}

void rt_expect_clean_end(struct rt_test_process *service, const char *last_words)
{
	struct rt_test_result result = rt_test_finish(service);
	cr_expect_eq(result.status, 0, "status %d: %s", result.status, result.err);
	RT_EXPECT_TEXT(result.out, last_words);
}
