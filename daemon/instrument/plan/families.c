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

/* A cold part of a function that has no frame yet begins just as a function does. */
static bool is_cold_part_of_jumper(const struct rt_part *part)
{
	return part->jumper && !part->has_several_jumpers && !part->is_entered &&
	       !part->has_stored_label && rt_could_be_split_from(part, part->jumper);
}

static int claim_to_be_head(const struct rt_part *part)
{
	if (part->is_unclaimed)
		return 0;
	if (part->is_entered)
		return 3;
	return !part->is_named_cold && rt_may_have_empty_frame(part, part->instructions) ? 2 : 1;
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

/* A function that ends in a tail call returns the flags that its callee leaves. */
static void pass_on_flags(struct rt_code *code)
{
	RT_VECTOR_EACH (part, &code->parts) {
		if (part->jumper && part->jumper->head->returns_flags)
			part->returns_flags = true;
	}
}

void rt_families_settle(struct rt_code *code)
{
	RT_VECTOR_EACH (part, &code->parts) {
		if (is_cold_part_of_jumper(part))
			rt_family_join(part->jumper, part);
		code->throws_from_faults |= part->catches_faults;
	}
	choose_heads(code);
	pass_on_flags(code);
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
