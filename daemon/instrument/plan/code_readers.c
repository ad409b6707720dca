#include "instrument/plan/code_readers.h"

#include <sys/param.h>

enum {
	/* How far in the list the other end of a range is sought. */
	MOST_NEIGHBOURS = 16
};

struct range {
	uint64_t start, end;
};

/* What the same function takes nearby. The last two are 0 if there is none. */
struct neighbours {
	uint64_t below, above, section_end;
	bool has_below;
};

static struct neighbours neighbours_of(const struct rt_code *code, const rt_taken_addresses *taken,
				       size_t index)
{
	const struct rt_taken_address *own = &taken->items[index];
	struct neighbours found = {0};
	for (size_t i = index - MIN(index, MOST_NEIGHBOURS);
	     i < MIN(taken->count, index + MOST_NEIGHBOURS); i++) {
		const uint64_t target = taken->items[i].target;
		if (taken->items[i].part != own->part || target == own->target)
			continue;
		found.has_below |= target < own->target;
		if (target < own->target)
			found.below = MAX(found.below, target);
		else if (rt_ends_code_section(code->binary, target))
			found.section_end = MAX(found.section_end, target);
		else
			found.above = MIN(found.above ?: target, target);
	}
	return found;
}

/* The file's start is often taken for its headers, or as a base. It counts only with the code's
 * end. */
static struct range range_read(const struct rt_code *code, const rt_taken_addresses *taken,
			       size_t index)
{
	const struct rt_taken_address *own = &taken->items[index];
	const struct neighbours others = neighbours_of(code, taken, index);
	const uint64_t file_start = code->binary->start;
	if (own->use == RT_ADDRESS_READ && own->target == file_start)
		return (struct range){file_start, others.section_end};
	if (own->use == RT_ADDRESS_READ)
		return (struct range){own->target, others.section_end ?: others.above ?: own->target + 1};
	if (others.has_below &&
	    (others.below != file_start || rt_ends_code_section(code->binary, own->target)))
		return (struct range){others.below, own->target};
	return (struct range){0};
}

void rt_forbid_read_code(const struct rt_code *code, const rt_taken_addresses *taken)
{
	struct rt_part *parts = code->parts.items;
	for (size_t i = 0; i < taken->count; i++) {
		if (!taken->items[i].use)
			continue;
		const struct range range = range_read(code, taken, i);
		for (size_t at = RT_BISECT(k, code->parts.count, parts[k].start < range.start);
		     at < code->parts.count && parts[at].start < range.end; at++)
			rt_part_forbid(&parts[at], RT_SKIP_READ);
	}
}
