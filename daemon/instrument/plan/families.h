/* Gathers the parts of each function, with no need for their names. */
#pragma once

#include "instrument/plan/code.h"

/* Control passes between them other than by a call or a tail call. */
void rt_family_join(struct rt_part *a, struct rt_part *b);

/* gcc writes a cold part's entry in .eh_frame just after its parent's, and its code elsewhere. */
static inline bool rt_could_be_split_from(const struct rt_part *part, const struct rt_part *parent)
{
	return parent->frame && part->frame == parent->frame + 1 && part != parent + 1;
}

static inline bool rt_could_be_kin(const struct rt_part *a, const struct rt_part *b)
{
	return rt_could_be_split_from(a, b) || rt_could_be_split_from(b, a);
}

/* Once all references are applied: gives each part its head, and each head its list. */
void rt_families_settle(struct rt_code *code);

/* Whether a part is a function to the user: patched, or listed as skipped. */
bool rt_part_is_function(const struct rt_part *part);
