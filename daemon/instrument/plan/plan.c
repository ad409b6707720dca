#include "instrument/plan/plan.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/parallel.h"
#include "instrument/plan/families.h"
#include "instrument/plan/flags.h"
#include "instrument/plan/jump_tables.h"
#include "instrument/plan/layout.h"
#include "instrument/plan/perils.h"
#include "instrument/plan/stub.h"
#include "symbols/debug_file.h"
#include "symbols/hook_calls.h"

enum {
	/* Bytes of code in one job. */
	JOB_SIZE = 128 * 1024
};

static const char *const reason_texts[RT_SKIP_REASON_COUNT] = {
	[RT_SKIP_NONE] = "can be patched",
	[RT_SKIP_NO_ROOM] = "has no room for a jump",
	[RT_SKIP_HAS_HOOKS] = "has hooks already",
	[RT_SKIP_NOT_CALLED] = "is not entered by a call",
	[RT_SKIP_SEVERAL_ENTRIES] = "has several entries",
	[RT_SKIP_RUNS_ON] = "runs on past its end",
	[RT_SKIP_DATA] = "has data among its instructions",
	[RT_SKIP_UNREACHED_CODE] = "has code that nothing is known to reach",
	[RT_SKIP_UNKNOWN_JUMP] = "has a jump that cannot be followed",
	[RT_SKIP_ADDRESS_TAKEN] = "has the address of a label taken",
	[RT_SKIP_ODD_STACK] = "changes its stack or return address",
	[RT_SKIP_FLAGS] = "passes values in the flags",
	[RT_SKIP_NO_UNWINDING] = "has no usable unwind information",
	[RT_SKIP_READ] = "is read as data by the program",
};

const char *rt_skip_reason_text(enum rt_skip_reason reason)
{
	return reason_texts[reason];
}

struct planner {
	struct rt_binary binary;
	struct rt_elf_file debug_file;
	struct rt_symbol_table symbols;
	struct rt_code code;
	rt_numbers reading_imports;
	/* One of each for a job. */
	RT_VECTOR(struct rt_sweep) sweeps;
	struct rt_plan *pieces;
	struct worker {
		/* Apart, so that no two share a cache line. */
		_Alignas(64) struct rt_x86_decoder decoder;
		struct rt_body body;
	} workers[RT_MAX_WORKERS];
};

static void free_planner(struct planner *planner)
{
	for (size_t i = 0; i < RT_MAX_WORKERS; i++) {
		rt_x86_decoder_free(&planner->workers[i].decoder);
		rt_vector_free(&planner->workers[i].body.steps);
	}
	for (size_t i = 0; i < planner->sweeps.count; i++) {
		rt_sweep_free(&planner->sweeps.items[i]);
		if (planner->pieces)
			rt_plan_free(&planner->pieces[i]);
	}
	free(planner->pieces);
	rt_vector_free(&planner->sweeps);
	rt_vector_free(&planner->reading_imports);
	rt_code_free(&planner->code);
	rt_symbol_table_free(&planner->symbols);
	rt_elf_file_close(&planner->debug_file);
	rt_binary_close(&planner->binary);
}

static struct rt_error *read_symbols(struct planner *planner, const char *path,
				     const struct rt_debug_opener *opener)
{
	const struct rt_elf_file *file = &planner->binary.file;
	if (rt_elf_file_has_symtab(file))
		return rt_symbol_table_read(&planner->symbols, file, file);
	planner->debug_file = rt_debug_file_find(file, path, opener);
	return rt_symbol_table_read(&planner->symbols, file, &planner->debug_file);
}

static struct rt_error *forbid_hooked(struct planner *planner)
{
	const struct rt_elf_file *file = &planner->binary.file;
	RT_CLEANUP(rt_vector_free) rt_hook_slots slots = {0};
	RT_TRY(rt_hook_slots_read(file, &slots));
	if (!slots.count)
		return NULL;
	RT_VECTOR_EACH (part, &planner->code.parts) {
		if (rt_hook_called_by(file, &slots, &(struct rt_span){part->start, part->end, 0}))
			part->hazard = RT_SKIP_HAS_HOOKS;
	}
	return NULL;
}

static struct rt_error *make_jobs(struct planner *planner)
{
	struct rt_sweep *sweep = NULL;
	RT_VECTOR_EACH (part, &planner->code.parts) {
		if (!sweep || part->start - sweep->parts->start >= JOB_SIZE) {
			RT_TRY(RT_VECTOR_PUSH(&planner->sweeps, (struct rt_sweep){.parts = part}));
			sweep = &planner->sweeps.items[planner->sweeps.count - 1];
		}
		sweep->part_count++;
	}
	planner->pieces = calloc(planner->sweeps.count + 1, sizeof(*planner->pieces));
	return planner->pieces ? NULL : rt_error_no_memory();
}

static struct rt_error *run_jobs(struct planner *planner, rt_job *job)
{
	size_t count = planner->sweeps.count;
	return rt_parallel_for(count, rt_parallel_workers(count), job, planner);
}

static struct rt_error *sweep_job(void *context, size_t worker, size_t index)
{
	struct planner *planner = context;
	return rt_sweep_run(&planner->sweeps.items[index], &planner->code,
			    &planner->workers[worker].decoder);
}

static struct rt_error *follow_job(void *context, size_t worker, size_t index)
{
	(void)worker;
	struct planner *planner = context;
	RT_VECTOR_EACH (taken, &planner->sweeps.items[index].taken)
		taken->use = rt_address_use_from(&planner->code, &planner->reading_imports,
						 taken->part, taken->instruction);
	return NULL;
}

static struct rt_error *apply_references(struct planner *planner)
{
	struct rt_code *code = &planner->code;
	/* First, as the others depend on which parts are named as cold. */
	rt_references_apply_stored(code, &planner->symbols);
	RT_VECTOR_EACH (sweep, &planner->sweeps) {
		RT_VECTOR_EACH (reference, &sweep->references)
			rt_reference_apply(code, reference->from, reference->target,
					   reference->kind);
		rt_forbid_read_code(code, &sweep->taken);
	}
	RT_TRY(rt_jump_tables_apply(code, planner->sweeps.items, planner->sweeps.count));
	rt_families_settle(code);
	return rt_flags_follow_jumps(code);
}

static struct rt_error *plan_function(const struct rt_code *code, const struct rt_part *part,
				      struct rt_body *body, struct rt_plan *out)
{
	enum rt_skip_reason skipped = part->head == part ? part->hazard : RT_SKIP_SEVERAL_ENTRIES;
	if (!skipped)
		RT_TRY(rt_body_read(body, code, part, &skipped));
	if (!skipped && rt_layout_choose(body))
		return rt_stub_add(out, body);
	if (!skipped)
		RT_TRY(rt_body_read(body, code, part, &skipped));
	if (!skipped && rt_body_free_first_call(body, RT_JUMP_SIZE) && rt_layout_choose(body))
		return rt_stub_add(out, body);
	const struct rt_planned_function function = {
		.address = part->start,
		.skipped = skipped ?: RT_SKIP_NO_ROOM,
	};
	return RT_VECTOR_PUSH(&out->functions, function);
}

static struct rt_error *plan_job(void *context, size_t worker, size_t index)
{
	struct planner *planner = context;
	const struct rt_sweep *sweep = &planner->sweeps.items[index];
	for (size_t i = 0; i < sweep->part_count; i++) {
		if (rt_part_is_function(&sweep->parts[i]))
			RT_TRY(plan_function(&planner->code, &sweep->parts[i],
					     &planner->workers[worker].body,
					     &planner->pieces[index]));
	}
	return NULL;
}

#define APPEND(to, from)                                                    \
	do {                                                                \
		RT_TRY(RT_VECTOR_RESERVE(to, (to)->count + (from)->count)); \
		if ((from)->count)                                          \
			memcpy((to)->items + (to)->count, (from)->items,    \
			       (from)->count * sizeof(*(from)->items));     \
		(to)->count += (from)->count;                               \
	} while (0)

static struct rt_error *append_piece(struct rt_plan *plan, struct rt_plan *piece)
{
	RT_VECTOR_EACH (function, &piece->functions) {
		if (function->skipped)
			continue;
		function->patches.first += plan->patches.count;
		function->origins.first += plan->origins.count;
		function->places.first += plan->places.count;
		function->fixups.first += plan->fixups.count;
		function->stub_bytes += plan->bytes.count;
	}
	RT_VECTOR_EACH (patch, &piece->patches)
		patch->bytes += plan->bytes.count;
	APPEND(&plan->functions, &piece->functions);
	APPEND(&plan->patches, &piece->patches);
	APPEND(&plan->origins, &piece->origins);
	APPEND(&plan->places, &piece->places);
	APPEND(&plan->fixups, &piece->fixups);
	APPEND(&plan->bytes, &piece->bytes);
	return NULL;
}

static struct rt_error *make(int fd, const char *path, const struct rt_debug_opener *opener,
			     struct rt_plan *out)
{
	RT_CLEANUP(free_planner) struct planner planner = {0};
	RT_TRY(rt_binary_open(fd, &planner.binary));
	RT_TRY(read_symbols(&planner, path, opener));
	RT_TRY(rt_code_divide(&planner.binary, &planner.symbols, &planner.code));
	RT_TRY(forbid_hooked(&planner));
	RT_TRY(make_jobs(&planner));
	RT_TRY(run_jobs(&planner, sweep_job));
	RT_TRY(rt_find_reading_imports(&planner.binary, &planner.reading_imports));
	RT_TRY(run_jobs(&planner, follow_job));
	RT_TRY(apply_references(&planner));
	RT_TRY(run_jobs(&planner, plan_job));
	for (size_t i = 0; i < planner.sweeps.count; i++)
		RT_TRY(append_piece(out, &planner.pieces[i]));
	if (!out->functions.count)
		return rt_error_coded(ENOTSUP, "neither symbols nor .eh_frame show its functions");
	out->peril = rt_find_peril(&planner.binary, &planner.symbols);
	out->start = planner.binary.start;
	out->end = planner.binary.end;
	return NULL;
}

struct rt_error *rt_plan_make(int fd, const char *path, const struct rt_debug_opener *opener,
			      struct rt_plan *out)
{
	*out = (struct rt_plan){0};
	struct rt_error *err = make(fd, path, opener, out);
	if (!err)
		return NULL;
	rt_plan_free(out);
	return rt_error_wrap(err, "cannot patch %s", path);
}

void rt_plan_free(struct rt_plan *plan)
{
	rt_vector_free(&plan->functions);
	rt_vector_free(&plan->patches);
	rt_vector_free(&plan->origins);
	rt_vector_free(&plan->places);
	rt_vector_free(&plan->fixups);
	rt_vector_free(&plan->bytes);
}
