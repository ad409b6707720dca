#include "instrument/plan/code.h"

#include <sys/param.h>

#include "base/cleanup.h"

enum {
	LEAST_INDEX_SHIFT = 8,
	/* Sections of code may lie far apart, and then the steps are longer. */
	MOST_STEPS_FOR_A_PART = 64,
};

/* The value of a span that has no entry in .eh_frame. */
#define NO_FRAME UINT64_MAX

/* The linker's stubs have entries in .eh_frame, but are not functions. */
static bool holds_functions(const struct rt_section *section)
{
	return section && section->is_code && strncmp(section->name, ".plt", 4) != 0 &&
	       strcmp(section->name, ".iplt") != 0;
}

static bool could_be_function(const struct rt_binary *binary, uint64_t start, uint64_t end)
{
	const struct rt_section *section = rt_binary_section(binary, start);
	return holds_functions(section) && start < end && end <= section->end;
}

static struct rt_error *add_frame(void *context, const struct rt_frame_entry *entry)
{
	struct rt_code *code = context;
	if (!could_be_function(code->binary, entry->start, entry->end))
		return NULL;
	return RT_VECTOR_PUSH(&code->frames, *entry);
}

/* A symbol gives bounds only where .eh_frame has none. One without a size is 1 byte long here. */
static struct rt_error *add_symbols(const struct rt_binary *binary,
				    const struct rt_symbol_table *symbols, rt_spans *bounds)
{
	size_t framed = bounds->count, next = 0;
	RT_VECTOR_EACH (symbol, &symbols->spans) {
		while (next < framed && bounds->items[next].end <= symbol->start)
			next++;
		if ((next == framed || bounds->items[next].start >= symbol->end) &&
		    symbol == rt_symbol_table_find(symbols, symbol->start) &&
		    symbol->end - symbol->start > 1 &&
		    could_be_function(binary, symbol->start, symbol->end))
			RT_TRY(rt_spans_add(bounds, symbol->start, symbol->end, NO_FRAME));
	}
	if (bounds->count > framed)
		rt_spans_sort(bounds);
	return NULL;
}

static struct rt_error *find_bounds(struct rt_code *code, const struct rt_symbol_table *symbols,
				    rt_spans *out)
{
	RT_TRY(rt_frame_entries_visit(&code->binary->file, add_frame, code));
	RT_VECTOR_EACH (frame, &code->frames)
		RT_TRY(rt_spans_add(out, frame->start, frame->end, frame - code->frames.items));
	rt_spans_sort(out);
	return add_symbols(code->binary, symbols, out);
}

struct division {
	struct rt_code *code;
	struct rt_x86_decoder decoder;
	const struct rt_section *section;
	/* How far the section has been divided. */
	uint32_t reached;
	/* Among functions that have .eh_frame, one without was not made by the compiler. */
	bool needs_frames;
};

static void free_division(struct division *division)
{
	rt_x86_decoder_free(&division->decoder);
}

static struct rt_part *last_part(const struct division *division)
{
	return &division->code->parts.items[division->code->parts.count - 1];
}

static struct rt_error *add_part(struct division *division, uint32_t end, struct rt_part part)
{
	part.start = division->reached;
	part.end = part.limit = division->reached = end;
	part.bytes = division->section->bytes + (part.start - division->section->start);
	return RT_VECTOR_PUSH(&division->code->parts, part);
}

static bool is_padding_until(struct division *division, uint32_t end)
{
	const struct rt_section *section = division->section;
	for (uint32_t at = division->reached; at < end;) {
		struct rt_form form = rt_x86_decode(
			&division->decoder, section->bytes + (at - section->start), end - at);
		if (!rt_is_padding(form.operation))
			return false;
		at += form.size;
	}
	return true;
}

static struct rt_error *fill_until(struct division *division, uint32_t end)
{
	if (division->reached == end)
		return NULL;
	if (division->reached == division->section->start || !is_padding_until(division, end))
		return add_part(division, end, (struct rt_part){.is_unclaimed = true});
	last_part(division)->limit = division->reached = end;
	return NULL;
}

static struct rt_error *add_function(struct division *division, const struct rt_span *bounds)
{
	if (bounds->start < division->reached) {
		struct rt_part *overlapped = last_part(division);
		rt_part_forbid(overlapped, RT_SKIP_SEVERAL_ENTRIES);
		division->reached = MAX(division->reached, bounds->end);
		overlapped->end = overlapped->limit = division->reached;
		return NULL;
	}
	RT_TRY(fill_until(division, bounds->start));
	struct rt_part part = {0};
	if (bounds->value != NO_FRAME)
		part.frame = &division->code->frames.items[bounds->value];
	else if (division->needs_frames)
		part.hazard = RT_SKIP_NO_UNWINDING;
	return add_part(division, bounds->end, part);
}

static struct rt_error *make_index(struct rt_code *code)
{
	const struct rt_binary *binary = code->binary;
	code->index_shift = LEAST_INDEX_SHIFT;
	while ((binary->code_end - binary->code_start) >> code->index_shift >
	       code->parts.count * MOST_STEPS_FOR_A_PART)
		code->index_shift++;
	uint32_t part = 0;
	for (uint32_t at = binary->code_start; at < binary->code_end;
	     at += 1U << code->index_shift) {
		while (code->parts.items[part].limit <= at)
			part++;
		RT_TRY(RT_VECTOR_PUSH(&code->index, part));
	}
	return RT_VECTOR_PUSH(&code->index, code->parts.count - 1);
}

struct rt_error *rt_code_divide(const struct rt_binary *binary,
				const struct rt_symbol_table *symbols, struct rt_code *out)
{
	*out = (struct rt_code){.binary = binary};
	RT_CLEANUP(rt_vector_free) rt_spans bounds = {0};
	RT_TRY(find_bounds(out, symbols, &bounds));
	RT_CLEANUP(free_division)
	struct division division = {
		.code = out,
		.needs_frames = out->frames.count > bounds.count - out->frames.count,
	};
	size_t next = 0;
	RT_VECTOR_EACH (section, &binary->sections) {
		if (!section->is_code)
			continue;
		division.section = section;
		division.reached = section->start;
		for (; next < bounds.count && bounds.items[next].start < section->end; next++)
			RT_TRY(add_function(&division, &bounds.items[next]));
		RT_TRY(fill_until(&division, section->end));
	}
	RT_VECTOR_EACH (part, &out->parts)
		part->head = part;
	return make_index(out);
}

void rt_code_free(struct rt_code *code)
{
	rt_vector_free(&code->frames);
	rt_vector_free(&code->parts);
	rt_vector_free(&code->index);
}

struct rt_part *rt_code_part_at(const struct rt_code *code, uint64_t address)
{
	if (!rt_binary_spans_code(code->binary, address))
		return NULL;
	const uint32_t *step =
		&code->index.items[(address - code->binary->code_start) >> code->index_shift];
	struct rt_part *first = &code->parts.items[step[0]];
	struct rt_part *part = first + RT_BISECT(i, step[1] - step[0], first[i].limit <= address);
	return part->start <= address ? part : NULL;
}
