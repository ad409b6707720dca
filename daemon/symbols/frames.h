/* What .eh_frame says: where functions begin and end, and where their frames are. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "symbols/image.h"
#include "symbols/spans.h"

/* Set `file`, which must outlive it, and zero the rest. Each part is read when first needed. */
struct rt_frames {
	const struct rt_elf_file *file;
	bool has_read_rules, has_read_functions;
	bool is_eh_frame_judged, is_eh_frame_modest, is_judged, are_modest;
	Dwarf_CFI *rules;
	rt_spans functions;
};

/* The canonical frame address is a register, by its DWARF number, plus an offset. */
struct rt_frame_rule {
	uint64_t base_register;
	int64_t offset;
};

void rt_frames_free(struct rt_frames *frames);

/* False if there is no rule for `address`, or it has another form. */
bool rt_frames_rule(struct rt_frames *frames, uint64_t address, struct rt_frame_rule *out);

/* As rt_image_unwind(). */
bool rt_frames_unwind(struct rt_frames *frames, uint64_t address, struct rt_unwind_step *out);

/* As rt_image_has_modest_rules(). */
bool rt_frames_are_modest(struct rt_frames *frames);

/* The function, or piece of one, that holds `address`; or NULL. Fails only for memory. */
RT_MUST_CHECK struct rt_error *rt_frames_function(struct rt_frames *frames, uint64_t address,
						  const struct rt_span **out);
