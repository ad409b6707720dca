#include "instrument/plan/families.h"

/* Until families are settled, `head` only leads towards some member that stands for them all. */
static struct rt_part *find_root(struct rt_part *part)
{
	while (part->head != part) {
		part->head = part->head->head;
		part = part->head;
	}
	return part;
}

void rt_family_join(struct rt_part *a, struct rt_part *b)
{
	struct rt_part *root = find_root(a);
	find_root(b)->head = root;
}

/* In a jump table, the address of its start is that of a case. */
static bool has_address_stored(const struct rt_part *part)
{
	return rt_part_begins_as_function(part) &&
	       (part->instructions->traits & (RT_POINTED_AT | RT_IN_TABLE)) == RT_POINTED_AT;
}

/*
 * The cold part of a function that has no frame yet begins just as a function does. GNU linkers put
 * cold code first. One that is missed here is traced as a function that is tail-called.
 */
static bool is_cold_part_of_jumper(const struct rt_part *part)
{
	return part->jumper && !part->has_several_jumpers && !part->is_entered &&
	       part < part->jumper && rt_could_be_split_from(part, part->jumper);
}

static int claim_to_be_head(const struct rt_part *part)
{
	if (part->is_unclaimed)
		return 0;
	if (part->is_entered)
		return 3;
	return rt_part_begins_as_function(part) ? 2 : 1;
}

static bool is_better_head(const struct rt_part *a, const struct rt_part *b)
{
	int of_a = claim_to_be_head(a), of_b = claim_to_be_head(b);
	return of_a != of_b ? of_a > of_b : a->frame && b->frame && a->frame < b->frame;
}

static void choose_heads(struct rt_code *code)
{
	RT_VECTOR_EACH (part, &code->parts) {
		struct rt_part *root = find_root(part);
		if (is_better_head(part, root))
			root->head = part->head = part;
	}
	RT_VECTOR_EACH (part, &code->parts) {
		part->head = find_root(part);
		if (part->head == part)
			continue;
		part->next = part->head->next;
		part->head->next = part;
	}
}

void rt_families_settle(struct rt_code *code)
{
	RT_VECTOR_EACH (part, &code->parts) {
		part->is_entered |= has_address_stored(part);
		if (is_cold_part_of_jumper(part))
			rt_family_join(part->jumper, part);
		code->throws_from_faults |= part->catches_faults;
	}
	choose_heads(code);
	RT_VECTOR_EACH (part, &code->parts) {
		if (part->head == part)
			continue;
		part->is_entered |= part->has_several_jumpers ||
				    (part->jumper && part->jumper->head != part->head);
		if (part->is_entered || part->is_unclaimed)
			rt_part_forbid(part->head, RT_SKIP_SEVERAL_ENTRIES);
		rt_part_forbid(part->head, part->hazard);
	}
}

bool rt_part_is_function(const struct rt_part *part)
{
	if (part->is_unclaimed)
		return false;
	return part->is_entered || (part->head == part && !part->is_named_cold);
}
