/* ELF files: into the patch planner, and into the readers of symbols, frames and parameters. */
#include <Zydis/Zydis.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "fuzz/harness.h"
#include "instrument/plan/binary.h"
#include "instrument/plan/plan.h"
#include "symbols/values/hook_values.h"

#define PATH "/app/seed"

enum {
	FUNCTIONS_ASKED = 24,
	/* How much of each is searched for calls. */
	BYTES_SEARCHED = 96,
};

struct instruction {
	/* 0 if the bytes are none. */
	unsigned size;
	bool is_call, has_target;
	uint64_t target;
};

static struct instruction decode(const uint8_t *bytes, size_t size, uint64_t address)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction found;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &found)))
		return (struct instruction){0};
	return (struct instruction){
		.size = found.length,
		.is_call = found.mnemonic == ZYDIS_MNEMONIC_CALL,
		.has_target = found.raw.imm[0].is_relative,
		.target = address + found.length + found.raw.imm[0].value.s,
	};
}

/* One function of a plan, with its stub just after the module. */
struct patched {
	const struct rt_plan *plan;
	const struct rt_binary *binary;
	const struct rt_planned_function *function;
	struct rt_placement placement;
	uint8_t *stub;
	bool *starts_instruction;
};

static bool is_in_stub(const struct patched *patched, uint64_t address)
{
	return address - patched->placement.stub < patched->function->stub_size;
}

static bool is_stub_instruction(const struct patched *patched, uint64_t address)
{
	return is_in_stub(patched, address) &&
	       patched->starts_instruction[address - patched->placement.stub];
}

static const struct rt_patch *patch_over(const struct patched *patched, uint64_t address)
{
	const struct rt_plan_range range = patched->function->patches;
	for (uint32_t i = range.first; i < range.first + range.count; i++) {
		const struct rt_patch *patch = &patched->plan->patches.items[i];
		if (address - patch->address < patch->size)
			return patch;
	}
	return NULL;
}

static struct instruction stub_instruction(const struct patched *patched, uint32_t offset)
{
	return decode(patched->stub + offset, patched->function->stub_size - offset,
		      patched->placement.stub + offset);
}

/* A stub is whole instructions, calls nothing in the module, and never jumps into the middle of a
 * patch. */
static void check_stub(const struct patched *patched)
{
	struct instruction found;
	for (uint32_t at = 0; at < patched->function->stub_size; at += found.size) {
		found = stub_instruction(patched, at);
		RT_REQUIRE(found.size);
		RT_REQUIRE(!found.is_call || !found.has_target ||
			   is_in_stub(patched, found.target));
		patched->starts_instruction[at] = true;
	}
	for (uint32_t at = 0; at < patched->function->stub_size; at += found.size) {
		found = stub_instruction(patched, at);
		const struct rt_patch *patch = patch_over(patched, found.target);
		if (found.has_target && patch)
			RT_REQUIRE(patch->address == found.target);
	}
}

/* A patch replaces the file's bytes with one jump, to the stub or to another patch. */
static void check_patch(const struct patched *patched, const struct rt_patch *patch)
{
	struct rt_dwarf_bytes old = rt_binary_bytes(patched->binary, patch->address);
	RT_REQUIRE(patch->size <= (size_t)(old.end - old.at) &&
		   !memcmp(old.at, rt_patch_original(patched->plan, patch), patch->size));
	RT_CLEANUP(rt_free) uint8_t *new = malloc(patch->size);
	RT_REQUIRE(rt_plan_write_patch(patched->plan, patched->function, patch, &patched->placement,
				       new));
	struct instruction jump = decode(new, patch->size, patch->address);
	RT_REQUIRE(jump.size == patch->size && jump.has_target && !jump.is_call);
	const struct rt_patch *next = patch_over(patched, jump.target);
	RT_REQUIRE(next ? next != patch && next->address == jump.target
			: is_stub_instruction(patched, jump.target));
}

static void check_function(const struct rt_plan *plan, const struct rt_binary *binary,
			   const struct rt_planned_function *function)
{
	RT_CLEANUP(rt_free) uint8_t *stub = malloc(function->stub_size);
	RT_CLEANUP(rt_free) bool *starts = calloc(function->stub_size, sizeof(*starts));
	const struct rt_placement placement = {0, plan->end + 16, plan->end, plan->end + 8};
	const struct patched patched = {plan, binary, function, placement, stub, starts};
	/* An instruction may name an address that is far outside the module. */
	if (plan->end > INT32_MAX / 2 || !rt_plan_write_stub(plan, function, &placement, stub))
		return;
	check_stub(&patched);
	for (uint32_t i = 0; i < function->patches.count; i++)
		check_patch(&patched, &plan->patches.items[function->patches.first + i]);
	for (uint32_t i = 0; i < function->places.count; i++) {
		uint64_t from = plan->places.items[function->places.first + i].address;
		RT_REQUIRE(is_stub_instruction(&patched,
					       rt_plan_move_in(plan, function, &placement, from)));
	}
}

static void check_patches_are_apart(const struct rt_plan *plan)
{
	RT_VECTOR_EACH (patch, &plan->patches) {
		RT_REQUIRE(patch->address >= plan->start &&
			   patch->address + patch->size <= plan->end);
		for (const struct rt_patch *other = plan->patches.items; other < patch; other++)
			RT_REQUIRE(other->address >= patch->address + patch->size ||
				   patch->address >= other->address + other->size);
	}
}

static void fuzz_plan(struct rt_bytes input)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_fuzz_file(input);
	RT_CLEANUP(rt_plan_free) struct rt_plan plan = {0};
	if (rt_fuzz_refused(rt_plan_make(fd, PATH, &rt_fuzz_no_debug_files, &plan)))
		return;
	RT_CLEANUP(rt_binary_close) struct rt_binary binary;
	RT_REQUIRE_OK(rt_binary_open(fd, &binary));
	check_patches_are_apart(&plan);
	RT_VECTOR_EACH (function, &plan.functions) {
		RT_REQUIRE(function == plan.functions.items ||
			   function[-1].address < function->address);
		if (!function->skipped)
			check_function(&plan, &binary, function);
	}
}

static void ask_about_values(struct rt_image *image, struct rt_valued_hook hook,
			     const struct rt_signature *signature)
{
	for (hook.part = 0; hook.part < RT_VALUE_PARTS; hook.part++) {
		struct rt_value_places places[RT_MAX_VALUES];
		const rt_parameters *parameters = &signature->parts[hook.part];
		RT_REQUIRE_OK(rt_values_locate(image, &hook, parameters, places));
		for (size_t i = 0; i < MIN(parameters->count, RT_MAX_VALUES); i++) {
			const struct rt_value_place *place = &places[i].halves[0];
			RT_REQUIRE(place->form == RT_NOWHERE || place->base < RT_REGISTERS);
		}
	}
}

/* As if each call near the function's start were that of a hook. */
static void ask_about_hooks(struct rt_image *image, const struct rt_elf_file *file,
			    uint64_t function, const char *linkage_name)
{
	RT_CLEANUP(rt_signature_free) struct rt_signature signature = {0};
	bool is_known;
	RT_REQUIRE_OK(rt_values_describe(image, function, &signature, &is_known));
	struct rt_valued_hook hook = {.function_address = function,
				      .return_address = function,
				      .registers = UINT64_MAX,
				      .is_in_stub = true};
	if (is_known)
		ask_about_values(image, hook, &signature);

	uint8_t code[BYTES_SEARCHED];
	if (!rt_elf_file_read(file, function, code, sizeof(code)))
		return;
	hook.is_in_stub = false;
	struct instruction found;
	for (size_t at = 0; (found = decode(code + at, sizeof(code) - at, 0)).size;) {
		at += found.size;
		if (!found.is_call)
			continue;
		hook.return_address = function + at;
		struct rt_hook_site site;
		struct rt_unwind_step step;
		RT_REQUIRE_OK(rt_image_hook_site(
			image, &(struct rt_hook_call){function + at, function, linkage_name, 16},
			&site));
		rt_image_unwind(image, function + at, &step);
		if (is_known)
			ask_about_values(image, hook, &signature);
	}
}

static void ask_about_function(struct rt_image *image, const struct rt_elf_file *file,
			       uint64_t address)
{
	struct rt_symbol symbol;
	RT_REQUIRE_OK(rt_image_symbol(image, address, &symbol));
	RT_REQUIRE_OK(rt_image_source(image, address, &symbol));
	RT_REQUIRE(*symbol.name && !*symbol.file == !symbol.line);
	rt_fuzz_read_text(symbol.signature);
	RT_CLEANUP(rt_vector_free) rt_stack_frames frames = {0};
	RT_REQUIRE_OK(rt_image_frames_at(image, address + 9, &frames));
	RT_REQUIRE(frames.count && !frames.items[frames.count - 1].is_inlined);
	struct rt_hooked_function hooked;
	RT_REQUIRE_OK(rt_image_hooked_function_at(image, address, &hooked));
	RT_REQUIRE_OK(rt_image_function_at(image, address - 1, &hooked.address));
	ask_about_hooks(image, file, address, symbol.linkage_name);
}

RT_DEFINE_CLEANUP(struct rt_image, rt_image_close)

static void fuzz_symbols(struct rt_bytes input)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_fuzz_file(input);
	RT_CLEANUP(rt_image_close_at) struct rt_image *image = NULL;
	if (rt_fuzz_refused(rt_image_open(fd, PATH, &rt_fuzz_no_debug_files, &image)))
		return;
	RT_CLEANUP(rt_elf_file_close) struct rt_elf_file file = {0};
	RT_REQUIRE_OK(rt_elf_file_open(fd, &file));
	RT_CLEANUP(rt_vector_free) rt_numbers functions = {0};
	RT_REQUIRE_OK(rt_image_list_functions(image, &functions));
	for (size_t i = 0; i < MIN(functions.count, FUNCTIONS_ASKED); i++)
		ask_about_function(image, &file, functions.items[i]);
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {{'p', fuzz_plan}, {'s', fuzz_symbols}, {0}};
