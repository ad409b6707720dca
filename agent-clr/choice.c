#include "agent-clr/choice.h"

#include "agent-clr/names/method_names.h"
#include "agent-clr/origin.h"
#include "agent-clr/patterns.h"
#include "agent-clr/rewrite/barred.h"
#include "agent-native/managed/managed.h"

static void tell_collector(enum rt_remark_kind kind, const char *name)
{
	rt_managed_remark(kind, name, NULL);
}

static enum rt_verdict judge_name(struct rt_assembly *assembly, uint32_t method,
				  rt_name_witness *witness)
{
	if (!rt_metadata_method(assembly->import, method, NULL).has_il)
		return RT_LEFT_ALONE;
	if (!rt_patterns_filter_methods())
		return RT_ALLOWED;

	struct rt_text name;
	rt_name_definition(&name, assembly, method, RT_ANY_TYPE);
	bool is_allowed = rt_patterns_allow_method(name.bytes);
	if (strstr(name.bytes, RT_ANY_TYPE))
		rt_name_definition(&name, assembly, method, NULL);
	/* An allowed method too: it may never be called, and yet its pattern is no mistake. */
	witness(RT_REMARK_FUNCTION_SEEN, name.bytes);
	return is_allowed ? RT_ALLOWED : RT_LEFT_ALONE;
}

bool rt_survey_assembly(struct rt_assembly *assembly, rt_name_witness *witness)
{
	if (assembly->flags & RT_MODULE_DYNAMIC)
		return false;
	if (rt_patterns_have(RT_PATTERN_MODULE))
		witness(RT_REMARK_MODULE_SEEN, assembly->path);
	if (rt_origin_of(assembly) != RT_ORIGIN_APPLICATION &&
	    !rt_patterns_add_module(assembly->path))
		return false;
	if (rt_patterns_forbid_probes())
		return false;
	if (!rt_assembly_open(assembly)) {
		rt_managed_remark(RT_REMARK_SKIPPED, assembly->path,
				  "the runtime did not open the assembly's metadata");
		return false;
	}
	/* Without patterns, a method is not looked at until it is about to run. */
	if (rt_patterns_filter_methods()) {
		for (uint32_t row = 1; row <= assembly->method_count; row++)
			assembly->verdicts[row] =
				judge_name(assembly, RT_TOKEN_METHOD | row, witness);
	}
	return true;
}

bool rt_choose_assembly(struct rt_assembly *assembly)
{
	return rt_survey_assembly(assembly, tell_collector);
}

bool rt_choice_remains(void)
{
	return !rt_origin_process_is_sdk() || rt_patterns_have(RT_PATTERN_MODULE) ||
	       rt_patterns_watch_jit();
}

void rt_skip_method(struct rt_assembly *assembly, uint32_t method, const char *reason)
{
	if (atomic_exchange(&assembly->verdicts[method & RT_TOKEN_ROW], RT_LEFT_ALONE) ==
	    RT_LEFT_ALONE)
		return;
	struct rt_text name;
	rt_name_definition(&name, assembly, method, NULL);
	rt_managed_remark(RT_REMARK_SKIPPED, name.bytes, reason);
}

enum rt_verdict rt_choose_method(struct rt_assembly *assembly, uint32_t method)
{
	uint32_t row = method & RT_TOKEN_ROW;
	if (!assembly || !row || row > assembly->method_count)
		return RT_LEFT_ALONE;

	/* Threads that race here reach the same verdict, and none undoes a later one. */
	_Atomic uint8_t *verdict = &assembly->verdicts[row];
	if (*verdict == RT_UNJUDGED)
		atomic_compare_exchange_strong(verdict, &(uint8_t){RT_UNJUDGED},
					       judge_name(assembly, method, tell_collector));
	if (*verdict == RT_ALLOWED) {
		const char *reason = rt_barred_reason(assembly, method);
		if (reason)
			rt_skip_method(assembly, method, reason);
		else
			atomic_compare_exchange_strong(verdict, &(uint8_t){RT_ALLOWED}, RT_CHOSEN);
	}
	return *verdict;
}
