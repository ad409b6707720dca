/* Decides which assemblies and methods get probes. */
#pragma once

#include "agent-clr/assemblies.h"
#include "proto/ring.h"

enum rt_verdict {
	RT_UNJUDGED,
	/* Not chosen, or skipped. */
	RT_LEFT_ALONE,
	/* The patterns allow it; whether it is barred is not yet known. */
	RT_ALLOWED,
	RT_CHOSEN,
	RT_REWRITTEN,
};

/* Call it once for each assembly, as it loads. It opens one that is chosen. */
bool rt_choose_assembly(struct rt_assembly *assembly);

typedef void rt_name_witness(enum rt_remark_kind kind, const char *name);

/* The same, but the names that it holds against the patterns go to `witness`, not the collector. */
bool rt_survey_assembly(struct rt_assembly *assembly, rt_name_witness *witness);

/* False once it is known that no assembly of this process will be chosen, or watched. */
bool rt_choice_remains(void);

/* RT_LEFT_ALONE, RT_CHOSEN or RT_REWRITTEN. `assembly` may be NULL. */
enum rt_verdict rt_choose_method(struct rt_assembly *assembly, uint32_t method);

/* Leaves a chosen method alone, and tells the user why. */
void rt_skip_method(struct rt_assembly *assembly, uint32_t method, const char *reason);
