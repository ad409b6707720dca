#include "fixture.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "support/compile.h"
#include "support/files.h"
#include "symbols/image.h"

enum {
	SLOTS_SIZE = 16,
	PAGE = 4096
};

static void expect_success(struct rt_error *err)
{
	cr_assert(!err, "%s", err ? rt_error_message(err) : "");
}

struct rt_error *rt_test_try_plan(const char *path, struct rt_plan *out)
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	cr_assert(fd >= 0, "cannot open %s", path);
	return rt_plan_make(fd, path, &rt_debug_opener_direct, out);
}

static struct rt_plan keep_plan(const char *path)
{
	struct rt_plan plan;
	expect_success(rt_test_try_plan(path, &plan));
	void *arrays[] = {plan.functions.items, plan.patches.items, plan.places.items,
			  plan.origins.items,	plan.fixups.items,  plan.bytes.items};
	for (size_t i = 0; i < RT_COUNT(arrays); i++) {
		if (arrays[i])
			rt_test_keep(arrays[i]);
	}
	return plan;
}

static bool write_function(const struct rt_plan *plan, const struct rt_planned_function *function,
			   const struct rt_placement *placement, struct rt_script *script)
{
	const struct rt_script_arrays arrays = rt_script_arrays(script);
	arrays.functions[function - plan->functions.items].stub = placement->stub;
	if (function->skipped)
		return true;
	bool is_in_reach = rt_plan_write_stub(plan, function, placement,
					      arrays.area + (placement->stub - script->area));
	for (size_t i = 0, at = function->patches.first; i < function->patches.count; i++, at++) {
		const struct rt_patch *patch = &plan->patches.items[at];
		struct rt_script_patch *written = &arrays.patches[at];
		*written = (struct rt_script_patch){.address = patch->address, .size = patch->size};
		memcpy(written->original, rt_patch_original(plan, patch), patch->size);
		is_in_reach &=
			rt_plan_write_patch(plan, function, patch, placement, written->patched);
	}
	for (size_t i = 0, at = function->places.first; i < function->places.count; i++, at++) {
		uint64_t from = plan->places.items[at].address;
		arrays.moves[at] = (struct rt_script_move){
			from, rt_plan_move_in(plan, function, placement, from)};
	}
	return is_in_reach;
}

struct rt_test_patching rt_test_patching(const char *path, const char *library)
{
	const struct rt_test_patching patching = {keep_plan(path),
						  rt_test_path("%s.script", basename(path))};
	const struct rt_plan *plan = &patching.plan;
	struct rt_script header = {
		.function_count = plan->functions.count,
		.patch_count = plan->patches.count,
		.move_count = plan->places.count,
		.area_size = SLOTS_SIZE,
	};
	snprintf(header.module, sizeof(header.module), "%s", library);
	RT_VECTOR_EACH (function, &plan->functions)
		header.area_size += function->stub_size;
	/* Other libraries lie just below a library. */
	header.area = (plan->start - header.area_size - (*library ? 1 << 29 : 0)) & -PAGE;

	size_t size = sizeof(header) + header.function_count * sizeof(struct rt_script_function) +
		      header.patch_count * sizeof(struct rt_script_patch) +
		      header.move_count * sizeof(struct rt_script_move) + header.area_size;
	struct rt_script *script = rt_test_keep(calloc(1, size));
	*script = header;
	struct rt_placement placement = {
		.enter_slot = header.area,
		.leave_slot = header.area + 8,
		.stub = header.area + SLOTS_SIZE,
	};
	bool is_in_reach = true;
	RT_VECTOR_EACH (function, &plan->functions) {
		is_in_reach &= write_function(plan, function, &placement, script);
		placement.stub += function->stub_size;
	}
	cr_assert(is_in_reach);
	rt_test_write_file(patching.script, script, size);
	return patching;
}

const char *const *rt_test_patched(const struct rt_test_patching *patching, const char *const *argv)
{
	const char *applier = rt_test_compile(
		"applier.so",
		RT_ARGV("gcc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-mgeneral-regs-only",
			"-ftls-model=initial-exec", RT_PLAN_PROGRAM("applier.c")),
		RT_ARGV(RT_PLAN_PROGRAM("script.h")));
	/* LD_PRELOAD cannot hold a path with a space, as the checkout's may be. */
	const char *link = rt_test_path("applier.so");
	cr_assert(!access(link, F_OK) || !symlink(applier, link));
	return rt_test_join(RT_ARGV("env", rt_test_format("LD_PRELOAD=%s", link),
				    rt_test_format("RT_SCRIPT=%s", patching->script)),
			    argv);
}

struct rt_script *rt_test_counts(const struct rt_test_patching *patching)
{
	return (struct rt_script *)rt_test_read_file(patching->script, NULL);
}

static const char *describe_calls(const struct rt_script_function *counts)
{
	const char *text = rt_test_format("%" PRIu64, counts->enters);
	if (counts->leaves != counts->enters)
		text = rt_test_format("%s, %" PRIu64 " with no leave", text,
				      counts->enters - counts->leaves);
	if (counts->strays)
		text = rt_test_format("%s, %" PRIu64 " stray leaves", text, counts->strays);
	return text;
}

const char *rt_test_describe(const struct rt_test_patching *patching, const char *path,
			     const char *names)
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct rt_image *image;
	expect_success(rt_image_open(fd, path, &rt_debug_opener_direct, &image));
	const struct rt_script_function *counts =
		rt_script_arrays(rt_test_counts(patching)).functions;
	const char *text = "";
	for (size_t i = 0; i < patching->plan.functions.count; i++) {
		const struct rt_planned_function *function = &patching->plan.functions.items[i];
		struct rt_symbol symbol;
		expect_success(rt_image_symbol(image, function->address, &symbol));
		if (!fnmatch(names, symbol.name, FNM_EXTMATCH))
			text = rt_test_format("%s%s %s\n", text, symbol.name,
					      function->skipped
						      ? rt_skip_reason_text(function->skipped)
						      : describe_calls(&counts[i]));
	}
	rt_image_close(image);
	return rt_test_sort_lines(text);
}

const char *rt_test_strip(const char *path)
{
	const char *stripped = rt_test_path("%s.stripped", basename(path));
	rt_test_output(RT_ARGV("strip", "-o", stripped, path));
	return stripped;
}

void rt_test_expect_balance(const struct rt_test_patching *patching, uint64_t least_functions)
{
	struct rt_script *script = rt_test_counts(patching);
	const struct rt_script_function *counts = rt_script_arrays(script).functions;
	size_t called = 0;
	for (size_t i = 0; i < script->function_count; i++) {
		called += counts[i].enters > 0;
		if (counts[i].strays || counts[i].unwound)
			cr_expect_fail("%#" PRIx64 " has %" PRIu64
				       " stray leaves, and lacks %" PRIu64,
				       patching->plan.functions.items[i].address, counts[i].strays,
				       counts[i].unwound);
	}
	cr_expect(called >= least_functions, "only %zu functions were called", called);
}

void rt_test_expect_same_output(const struct rt_test_patching *patching, const char *const *argv)
{
	RT_EXPECT_TEXT(rt_test_output(rt_test_patched(patching, argv)), rt_test_output(argv));
}

const char *rt_test_assemble(const char *code, const char *linking)
{
	const char *source = rt_test_path("hazard.s"), *program = rt_test_path("hazard");
	rt_test_write_text(source, rt_test_format(".macro fn name\n.type \\name, @function\n"
						  "\\name: .cfi_startproc\n.endm\n"
						  ".macro end name\n.cfi_endproc\n"
						  ".size \\name, . - \\name\n.endm\n"
						  ".globl f\n.text\n.p2align 4\n%s\n"
						  "fn last; ud2; end last\n"
						  ".section .note.GNU-stack, \"\", @progbits\n",
						  code));
	const char *driver = rt_test_compile(
		"driver.o", RT_ARGV("gcc", "-O1", "-c", RT_PLAN_PROGRAM("driver.c")), NULL);
	rt_test_output(RT_ARGV("gcc", linking, driver, source, "-o", program));
	return program;
}
