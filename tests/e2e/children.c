/* Programs that cannot take the agent run as they do untraced, however they are started. */
#include <stdlib.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

static const char *build(const char *name, const char *source, const char *const *compiler)
{
	const char *file = rt_test_path("%s.c", name), *program = rt_test_path("%s", name);
	rt_test_write_text(file, source);
	rt_test_output(rt_test_join(compiler, RT_ARGV(file, "-o", program)));
	return program;
}

static const char *musl_program(void)
{
	return build(
		"musl",
		"#include <stdio.h>\n#include <unistd.h>\n"
		"int main(int count, char **words)\n"
		"{ puts(\"ran\"); fflush(stdout); if (count > 1) execv(words[1], words + 1); }\n",
		RT_ARGV("musl-gcc"));
}

/* Stands for a loader that cannot take the agent: it exits with 0 unless that is preloaded. */
static const char *picky_program(const char *bits)
{
	const char *source = rt_test_read_file(rt_source_path("picky_loader.c"), NULL);
	const char *const *bare = RT_ARGV("gcc", bits, "-O1", "-nostdlib", "-fno-stack-protector");
	const char *loader = build(rt_test_format("loader%s", bits), source,
				   rt_test_join(bare, RT_ARGV("-static-pie")));
	return build(rt_test_format("picky%s", bits), "void _start(void) {}\n",
		     rt_test_join(bare, RT_ARGV("-pie", rt_test_format("-Wl,-I,%s", loader))));
}

static const char *starter(const char *const *flags)
{
	return rt_compile(&rt_hookless_toolchain, "starter.c", flags);
}

static const char *expect_success(const char *const *command)
{
	const struct rt_test_result result = rt_record_unharmed(NULL, command).result;
	cr_expect_eq(result.status, 0, "%s", result.err);
	cr_expect(!strstr(result.err, "ld.so"), "%s", result.err);
	return result.err;
}

Test(children, a_musl_program_runs_whoever_starts_it)
{
	const char *musl = musl_program();
	RT_EXPECT_CONTAINS(expect_success(RT_ARGV(musl)), "musl");
	expect_success(RT_ARGV("sh", "-c", musl));
	expect_success(RT_ARGV(starter(RT_ARGV("-static")), "execv", musl));
}

Test(children, what_a_musl_program_starts_is_traced)
{
	const char *trace =
		rt_record(NULL, RT_ARGV("env", musl_program(), rt_program("plain.c"))).trace;
	rt_expect_counts(trace, "sum_of_squares 1\nsquare 2\n");
}

Test(children, a_musl_program_runs_under_the_variables_of_a_service)
{
	json_object *variables =
		rt_test_json_parse(rt_test_output(RT_ARGV(RT_RINGTRACE, "env", "--json")));
	const char *const *command = RT_ARGV("sh", "-c", musl_program());
	setenv("RINGTRACE_SOCKET", rt_test_path("no daemon"), 1);
	json_object_object_foreach(variables, name, value)
	{
		if (strncmp(name, "LD_", 3) == 0)
			command = rt_test_join(
				RT_ARGV("env", rt_test_format("%s=%s", name,
							      json_object_get_string(value))),
				command);
	}
	RT_EXPECT_TEXT(rt_test_output(command), "ran\n");
}

Test(children, an_unfit_loader_is_not_given_the_agent_by_any_way_to_start_a_program)
{
	const char *old = picky_program("-m64"), *script = rt_test_path("script");
	setenv("PATH", rt_test_format("%s:%s", getenv("PATH"), rt_test_scratch()), 1);
	for (const char *const *way =
		     RT_ARGV("execv", "execve", "execl", "execvp", "execvpe", "fexecve", "execveat",
			     "spawn", "spawnp", "system", "popen", "SYS_execve", "SYS_execveat",
			     "spawn-chdir", "spawn-fchdir", "spawn-open");
	     *way; way++)
		RT_EXPECT_CONTAINS(expect_success(RT_ARGV(starter(NULL), *way, old)),
				   "a child is not traced");
	expect_success(RT_ARGV(starter(NULL), "confined", old));
	rt_test_write_text(script, rt_test_format("#! %s -x\n", basename(old)));
	rt_test_output(RT_ARGV("chmod", "+x", script));
	cr_assert(chdir(rt_test_scratch()) == 0);
	for (const char *const *program = RT_ARGV(old, script, picky_program("-m32")); *program;
	     program++) {
		expect_success(RT_ARGV(*program));
		expect_success(RT_ARGV("env", *program));
	}
}

Test(children, another_copy_of_a_new_loader_is_given_the_agent)
{
	const char *loader = rt_copy_binary("/lib64/ld-linux-x86-64.so.2", "loader");
	rt_test_output(RT_ARGV("objcopy", "-R", ".note.gnu.build-id", loader));
	const char *program =
		rt_compile(rt_usual_toolchain, "plain.c", RT_ARGV("-Wl,--dynamic-linker=./loader"));
	cr_assert(chdir(rt_test_scratch()) == 0);
	rt_expect_command_tree(RT_ARGV(program), RT_PLAIN_TREE);
}

Test(children, a_program_in_a_chroot_hears_nothing_of_the_agent)
{
	rt_copy_binary("/lib64/ld-linux-x86-64.so.2", "root/lib64/ld-linux-x86-64.so.2");
	rt_copy_binary("/lib/x86_64-linux-gnu/libc.so.6", "root/lib/libc.so.6");
	rt_copy_binary("/bin/true", "root/true");
	RT_EXPECT_CONTAINS(
		expect_success(RT_ARGV("unshare", "-r", "--root", rt_test_path("root"), "/true")),
		"cannot read ringtrace's agent");
	rt_copy_binary("/bin/sh", "root/bin/sh");
	for (const char *const *way = RT_ARGV("system", "popen", "wordexp"); *way; way++)
		RT_EXPECT_CONTAINS(expect_success(RT_ARGV("unshare", "-r", starter(NULL), *way,
							  "/true", rt_test_path("root"))),
				   "cannot read ringtrace's agent");
}

Test(children, a_lock_on_the_next_program_is_kept)
{
	const char *program = rt_copy_binary(rt_program("locker.c"), "locker");
	for (const char *const *way = RT_ARGV("spawns", "execs"); *way; way++) {
		const struct rt_recording recording =
			rt_record_unharmed(NULL, RT_ARGV(program, *way));
		RT_EXPECT_TEXT(recording.result.out, "held\n");
		rt_expect_counts(recording.trace, "tells 1\n");
	}
}

Test(children, a_sanitized_program_runs_with_options_of_its_own)
{
	const char *program =
		rt_compile(rt_usual_toolchain, "plain.c", RT_ARGV("-fsanitize=address"));
	const struct rt_recording recording =
		rt_record_unharmed(NULL, RT_ARGV("env", "ASAN_OPTIONS=detect_leaks=0", program));
	rt_expect_counts(recording.trace, "sum_of_squares 1\nsquare 2\n");
}

Test(children, an_exec_takes_little_of_a_small_stack)
{
	const char *program = build(
		"small",
		"#define _GNU_SOURCE\n#include <sched.h>\n#include <sys/mman.h>\n"
		"#include <sys/wait.h>\n#include <unistd.h>\n"
		"static int run(void *none) { return execv(\"/bin/echo\", (char *[]){\"\", "
		"\"ran\", 0}); }\n"
		"int main(void) {\n"
		"  char *stack = mmap(0, 32768, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
		"  mprotect(stack + 24576, 8192, PROT_READ | PROT_WRITE);\n"
		"  return waitpid(clone(run, stack + 32768, CLONE_VM | CLONE_VFORK | SIGCHLD, 0), "
		"0, 0) < 0;\n"
		"}\n",
		RT_ARGV("gcc", "-Wl,-z,now"));
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV(RT_RINGTRACE, "record", "--no-auto-patch", "-o",
					      rt_new_trace_path(), "--", program)),
		       "ran\n");
}
