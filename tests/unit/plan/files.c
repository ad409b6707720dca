/* Where functions are found, and which files are refused whole. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "fixture.h"
#include "support/compile.h"
#include "support/files.h"
#include "support/random.h"

static const char *build(const char *const *flags)
{
	const char *source = rt_test_path("small.c"), *program = rt_test_path("small");
	rt_test_write_text(source, "__attribute__((noipa)) static int f(int n) { return n / 3; }\n"
				   "__attribute__((no_instrument_function, noipa))\n"
				   "static int g(int n) { return f(n % 5); }\n"
				   "int main(int n, char **v) { return g(n) + g(n + 5); }\n");
	rt_test_output(rt_test_join(RT_ARGV("gcc", "-O2", source, "-o", program), flags));
	return program;
}

static const char *run(const char *program, const char *names)
{
	const struct rt_test_patching patching = rt_test_patching(program, "");
	rt_test_output(rt_test_patched(&patching, RT_ARGV(program)));
	return rt_test_describe(&patching, program, names);
}

Test(finding, symbols_serve_where_there_is_no_eh_frame)
{
	RT_EXPECT_TEXT(run(build(RT_ARGV("-fno-asynchronous-unwind-tables")), "@(?|main)"),
		       "f 2\ng 2\nmain 1\n");
}

Test(finding, a_debug_file_serves_where_there_are_no_symbols_either)
{
	const char *program = build(RT_ARGV("-fno-asynchronous-unwind-tables"));
	const char *debug = rt_test_path("small.debug");
	rt_test_output(RT_ARGV("objcopy", "--only-keep-debug", program, debug));
	rt_test_output(RT_ARGV("objcopy", "--strip-all", "--add-gnu-debuglink", debug, program));
	RT_EXPECT_TEXT(run(program, "@(?|main)"), "f 2\ng 2\nmain 1\n");
}

Test(finding, a_function_with_no_name_is_named_by_its_address)
{
	const char *program = build(NULL);
	const char *symbol = rt_test_shell("nm '%s' | grep ' t f$'", program).out;
	const char *name = rt_test_format("small.stripped+%#lx", strtoul(symbol, NULL, 16));
	RT_EXPECT_TEXT(run(rt_test_strip(program), name), rt_test_format("%s 2\n", name));
}

Test(finding, a_function_that_has_hooks_is_left_to_them)
{
	RT_EXPECT_TEXT(run(build(RT_ARGV("-finstrument-functions")), "?"),
		       "f has hooks already\ng 2\n");
}

static void expect_error(const char *path, int code, const char *reason)
{
	struct rt_plan plan;
	struct rt_error *err = rt_test_try_plan(path, &plan);
	cr_assert(err, "%s was planned", path);
	RT_EXPECT_TEXT(rt_error_message(err), rt_test_format("cannot patch %s: %s", path, reason));
	cr_expect(rt_error_code(err) == code);
	rt_error_free(err);
}

static const char *with_header_field(const char *path, size_t offset, size_t size, uint64_t value)
{
	size_t file_size;
	char *bytes = rt_test_read_file(path, &file_size);
	memcpy(bytes + offset, &value, size);
	const char *changed = rt_test_path("changed");
	rt_test_write_file(changed, bytes, file_size);
	return changed;
}

Test(refusing, another_architecture)
{
	expect_error(with_header_field(build(NULL), offsetof(Elf64_Ehdr, e_machine), 2, EM_AARCH64),
		     ENOTSUP, "it is not for x86-64");
}

Test(refusing, a_packed_program)
{
	expect_error(with_header_field(build(NULL), offsetof(Elf64_Ehdr, e_shoff), 8, 0), ENOTSUP,
		     "it is packed, or has lost its section headers");
	expect_error(build(RT_ARGV("-static", "-nostdlib", "-Wl,-N,-e,main")), ENOTSUP,
		     "its code is writable: it is packed, or changes itself");
}

Test(refusing, go)
{
	const char *program = build(NULL);
	rt_test_output(RT_ARGV("objcopy", "--rename-section", ".comment=.go.buildinfo", program));
	expect_error(program, ENOTSUP,
		     "it is written in Go, whose runtime must know every instruction and has small "
		     "stacks");
}

Test(refusing, code_that_the_loader_rewrites)
{
	expect_error(build(RT_ARGV("-fno-pic", "-mcmodel=large", "-shared")), ENOTSUP,
		     "the loader rewrites its code (text relocations)");
}

Test(refusing, what_is_not_a_whole_elf_file)
{
	const char *program = build(NULL);
	expect_error(rt_test_path("small.c"), 0, "it is not an ELF file");
	cr_assert(!truncate(program, 5000));
	expect_error(program, 0, "it is damaged: its section headers cannot be read");
}

Test(placing, a_stub_out_of_reach_is_refused)
{
	const struct rt_plan plan = rt_test_patching(build(NULL), "").plan;
	const struct rt_planned_function *main_function = plan.functions.items;
	const struct rt_patch *patch = plan.patches.items;
	const uint64_t far = UINT64_C(3) << 30;
	uint8_t bytes[256];
	cr_assert(!main_function->skipped && main_function->stub_size < sizeof(bytes));
	const struct rt_placement far_stub = {.stub = far, .enter_slot = far, .leave_slot = far};
	cr_expect(!rt_plan_write_stub(&plan, main_function, &far_stub, bytes));
	cr_expect(!rt_plan_write_patch(&plan, main_function, patch, &far_stub, bytes));
	cr_expect(!rt_plan_write_stub(&plan, main_function,
				      &(struct rt_placement){.leave_slot = far}, bytes));
	cr_expect(rt_plan_find_displacer(&plan, patch->address) == main_function);
	cr_expect(!rt_plan_find_displacer(&plan, plan.start));
}

/* No two patches overlap, and all lie in the module. */
static bool is_sound(const struct rt_plan *plan)
{
	RT_VECTOR_EACH (patch, &plan->patches) {
		if (patch->address < plan->start || patch->address + patch->size > plan->end)
			return false;
		for (const struct rt_patch *other = plan->patches.items; other < patch; other++) {
			if (other->address < patch->address + patch->size &&
			    patch->address < other->address + other->size)
				return false;
		}
	}
	return true;
}

static void mutate_and_plan(const char *const *compiler)
{
	const char *program = rt_test_compile(
		"throws",
		rt_test_join(compiler, RT_ARGV("-O2", "-Wl,-z,noseparate-code,-z,norelro",
					       RT_PLAN_PROGRAM("throws.cpp"))),
		NULL);
	size_t size;
	const uint8_t *original = (uint8_t *)rt_test_read_file(program, &size);
	uint8_t *bytes = rt_test_keep(malloc(size));
	const char *path = rt_test_path("mutant");
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct rt_test_random random = {1};
	long rounds = strtol(getenv("RT_MUTATIONS") ?: "1500", NULL, 10), planned = 0;
	for (long round = 0; round < rounds; round++) {
		memcpy(bytes, original, size);
		for (uint64_t left = 1 << rt_test_random_below(&random, 7); left--;)
			bytes[rt_test_random_below(&random, size)] = rt_test_random_next(&random);
		cr_assert(pwrite(fd, bytes, size, 0) == (ssize_t)size);
		struct rt_plan plan;
		struct rt_error *err = rt_plan_make(fd, path, &rt_debug_opener_direct, &plan);
		planned += !err;
		if (!is_sound(&plan))
			cr_assert_fail("in round %ld", round);
		rt_error_free(err);
		rt_plan_free(&plan);
	}
	cr_expect(planned > rounds / 4 && planned < rounds, "%ld were planned", planned);
}

Test(damage, gives_an_error_or_a_sound_plan)
{
	mutate_and_plan(RT_ARGV("g++", "-pie"));
	mutate_and_plan(RT_ARGV("g++", "-no-pie"));
}
