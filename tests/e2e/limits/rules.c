/* Rules for unwinding that would cost libdw gigabytes. */
#include <elf.h>
#include <sys/resource.h>

#include "e2e/limits/capped.h"
#include "e2e/stacks/standing.h"
#include "support/files.h"

#define SAVES(number) ".cfi_offset " #number ", -16"
#define REMEMBERS(times) ".rept " #times "; .cfi_remember_state; .endr"
#define REFUSED "no rule leads to the next frame"

static const char *program_with(const char *rules, const char *const *flags)
{
	return rt_compile(&rt_hookless_toolchain, "greedy_rules.c",
			  rt_test_join(RT_ARGV(rt_test_format("-DRULES=\"%s\"", rules)), flags));
}

static const char *end_of_stack(const char *program)
{
	struct rt_standing standing = rt_await_ready(rt_test_start(RT_ARGV(program)));
	rt_await_stillness(standing.pid, NULL);
	json_object *thread = rt_test_json_at(rt_stacks_of(standing.pid), "threads", 0);
	cr_expect_eq(rt_test_finish(standing.process).status, 0);
	return json_object_get_string(rt_test_json_field(thread, "problem")) ?: "whole";
}

Test(limits, a_stack_ends_at_a_file_whose_rules_pass_a_limit)
{
	RT_EXPECT_TEXT(end_of_stack(program_with(SAVES(255) ";" REMEMBERS(256), NULL)), "whole");
	RT_EXPECT_TEXT(end_of_stack(program_with(SAVES(256), NULL)), REFUSED);
	RT_EXPECT_TEXT(end_of_stack(program_with(REMEMBERS(257), NULL)), REFUSED);
}

static const char *without_sections(const char *program)
{
	size_t size;
	const char *copy = rt_copy_binary(program, "bare");
	Elf64_Ehdr *header = (void *)rt_test_read_file(copy, &size);
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	rt_test_write_file(copy, header, size);
	return copy;
}

Test(limits, rules_are_judged_wherever_libdw_finds_them)
{
	const char *const *const builds[] = {RT_ARGV("-Wl,--no-eh-frame-hdr"),
					     RT_ARGV("-fno-asynchronous-unwind-tables", "-gz")};
	for (size_t i = 0; i < sizeof(builds) / sizeof(*builds); i++) {
		RT_EXPECT_TEXT(end_of_stack(program_with(SAVES(255), builds[i])), "whole");
		RT_EXPECT_TEXT(end_of_stack(program_with(SAVES(256), builds[i])), REFUSED);
	}
	RT_EXPECT_TEXT(
		end_of_stack(without_sections(program_with(SAVES(255) ";" REMEMBERS(256), NULL))),
		"whole");
	RT_EXPECT_TEXT(end_of_stack(without_sections(program_with(SAVES(256), NULL))), REFUSED);
}

Test(limits, a_program_with_such_rules_is_recorded_in_little_memory)
{
	const char *program = rt_compile(rt_usual_toolchain, "greedy_rules.c",
					 RT_ARGV("-DRULES=\"" SAVES(60000000) "\""));
	struct rt_recording recording = rt_record(NULL, RT_ARGV(program));
	rt_expect_counts(recording.trace, "main 1\nawait_input 1\nlinger 1\n");
	struct rusage usage;
	getrusage(RUSAGE_CHILDREN, &usage);
	cr_expect_lt(usage.ru_maxrss, 256 << 10);
}
