#include "symbols/frames.h"

#include <dwarf.h>

#include "base/cleanup.h"
#include "symbols/frame_entries.h"
#include "symbols/frame_limits.h"
#include "symbols/machine.h"

void rt_frames_free(struct rt_frames *frames)
{
	dwarf_cfi_end(frames->rules);
	rt_vector_free(&frames->functions);
}

static bool has_modest_eh_frame(struct rt_frames *frames)
{
	if (!frames->is_eh_frame_judged)
		frames->is_eh_frame_modest = rt_eh_frame_is_modest(frames->file);
	frames->is_eh_frame_judged = true;
	return frames->is_eh_frame_modest;
}

/* The caller frees `*frame`, whatever the result. */
static bool find_rule(struct rt_frames *frames, uint64_t address, Dwarf_Frame **frame,
		      struct rt_frame_rule *out)
{
	if (!frames->has_read_rules) {
		/* Without the section libdw would load the whole file, and libelf then leaks. */
		GElf_Shdr header;
		if (rt_elf_file_section_named(frames->file, ".eh_frame", &header) &&
		    has_modest_eh_frame(frames))
			frames->rules = dwarf_getcfi_elf(frames->file->elf);
		frames->has_read_rules = true;
	}
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_cfi_addrframe(frames->rules, address, frame) ||
	    dwarf_frame_cfa(*frame, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx)
		return false;
	*out = (struct rt_frame_rule){ops->number, (int64_t)ops->number2};
	return true;
}

bool rt_frames_rule(struct rt_frames *frames, uint64_t address, struct rt_frame_rule *out)
{
	RT_CLEANUP(rt_free) Dwarf_Frame *frame = NULL;
	return find_rule(frames, address, &frame, out);
}

/* False if the rule has another form than these: not saved, or saved at an offset. */
static bool find_saved(Dwarf_Frame *frame, int number, int64_t *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	bool is_saved = count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			ops[1].atom == DW_OP_plus_uconst;
	*offset = is_saved ? (int64_t)ops[1].number : 0;
	return is_saved || !count;
}

bool rt_frames_unwind(struct rt_frames *frames, uint64_t address, struct rt_unwind_step *out)
{
	const struct rt_machine *machine = rt_machine_find(frames->file->header.e_machine);
	RT_CLEANUP(rt_free) Dwarf_Frame *frame = NULL;
	struct rt_frame_rule rule;
	/* Without stubs, every function would seem to have no hooks. */
	if (!machine || !machine->stub_slot || !find_rule(frames, address, &frame, &rule))
		return false;
	out->is_from_frame_pointer = rule.base_register == machine->frame_pointer;
	out->frame_offset = rule.offset;
	return (out->is_from_frame_pointer || rule.base_register == machine->stack_pointer) &&
	       find_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL), &out->return_address) &&
	       find_saved(frame, machine->frame_pointer, &out->frame_pointer);
}

bool rt_frames_are_modest(struct rt_frames *frames)
{
	if (!frames->is_judged)
		frames->are_modest =
			has_modest_eh_frame(frames) && rt_debug_frame_is_modest(frames->file);
	frames->is_judged = true;
	return frames->are_modest;
}

static struct rt_error *add_function(void *functions, const struct rt_frame_entry *entry)
{
	return rt_spans_add(functions, entry->start, entry->end, 0);
}

static struct rt_error *read_functions(struct rt_frames *frames)
{
	frames->functions.count = 0;
	RT_TRY(rt_frame_entries_visit(frames->file, add_function, &frames->functions));
	rt_spans_sort(&frames->functions);
	return NULL;
}

struct rt_error *rt_frames_function(struct rt_frames *frames, uint64_t address,
				    const struct rt_span **out)
{
	if (!frames->has_read_functions)
		RT_TRY(read_functions(frames));
	frames->has_read_functions = true;
	*out = rt_spans_find(&frames->functions, address);
	return NULL;
}
