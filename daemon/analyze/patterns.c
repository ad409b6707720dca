#include "analyze/patterns.h"

#include <fnmatch.h>
#include <string.h>

#include "base/suggest.h"
#include "trace/ops.h"

static struct rt_error *no_match(const struct rt_trace *trace, const char *pattern)
{
	RT_VECTOR_EACH (skipped, &trace->skipped) {
		if (fnmatch(pattern, skipped->name, 0) == 0)
			return rt_error_new("'%s' was not traced: it %s", skipped->name,
					    skipped->reason);
	}
	/* The letters of "pars*" are near "parse"; its wildcards are not. */
	const char *letters = pattern + strspn(pattern, "*?");
	RT_CLEANUP(rt_free) char *stem = strndup(letters, strcspn(letters, "*?"));
	if (!stem)
		return rt_error_no_memory();
	struct rt_suggestions near = {.typed = stem};
	for (size_t i = 1; i < trace->functions.count; i++)
		rt_suggestions_consider(&near, trace->functions.items[i].name);
	return rt_suggestions_advise(&near,
				     rt_error_new("no function in the trace matches '%s'", pattern),
				     "'ringtrace report' lists those that were called");
}

static bool matches(const char *pattern, const char *name, bool as_glob)
{
	return (as_glob ? fnmatch(pattern, name, 0) : strcmp(pattern, name)) == 0;
}

static struct rt_error *mark_matches(const struct rt_trace *trace, const char *pattern,
				     uint8_t mark, uint8_t *marks, bool with_tail_rows)
{
	for (int as_glob = 0; as_glob <= 1; as_glob++) {
		bool found = false;
		for (size_t i = 1; i < trace->functions.count; i++) {
			const char *name = trace->functions.items[i].name;
			const char *end = with_tail_rows ? strstr(name, RT_TAIL_CALL_MARK) : NULL;
			RT_CLEANUP(rt_free) char *jumper = end ? strndup(name, end - name) : NULL;
			if (end && !jumper)
				return rt_error_no_memory();
			if (matches(pattern, name, as_glob) ||
			    (jumper && matches(pattern, jumper, as_glob))) {
				if (marks)
					marks[i] |= mark;
				found = true;
			}
		}
		if (found)
			return NULL;
	}
	return no_match(trace, pattern);
}

struct rt_error *rt_mark_functions(const struct rt_trace *trace, const char *pattern, uint8_t mark,
				   uint8_t *marks)
{
	return mark_matches(trace, pattern, mark, marks, false);
}

struct rt_error *rt_mark_with_tail_rows(const struct rt_trace *trace, const char *pattern,
					uint8_t mark, uint8_t *marks)
{
	return mark_matches(trace, pattern, mark, marks, true);
}
