#include "analyze/slow/standouts.h"

#include "analyze/profile.h"
#include "base/order.h"

enum {
	/* With fewer, no length is the usual one. */
	LEAST_CALLS = 3,
	LEAST_FACTOR = 10,
};

/* Longest calls that are this near are taken for one call, seen at two depths. */
static const double same_call = 0.9;

static double longest_ns(const struct rt_profile_row *row)
{
	return (double)row->measures[RT_MEASURE_MAX].ns;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_profile_row *a = left, *b = right;
	return RT_COMPARE(longest_ns(b), longest_ns(a))
		       ?: RT_COMPARE(b->measures[RT_MEASURE_P50].ns, a->measures[RT_MEASURE_P50].ns)
		       ?: RT_COMPARE(a->subject, b->subject);
}

struct rt_error *rt_standouts_find(struct rt_selection *selection,
				   uint32_t out[static RT_MOST_STANDOUTS])
{
	RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
	RT_TRY(rt_profile_build(selection, RT_BY_FUNCTION, &profile));
	RT_VECTOR_SORT(&profile, compare_rows, NULL);
	memset(out, 0, RT_MOST_STANDOUTS * sizeof(*out));
	const struct rt_profile_row *last = NULL;
	size_t count = 0;
	RT_VECTOR_EACH (row, &profile) {
		/* The time after a tail call has no calls, and may be its caller's wait for work.
		 */
		if (count < RT_MOST_STANDOUTS && row->calls && row->samples >= LEAST_CALLS &&
		    !row->measures[RT_MEASURE_MAX].below_error &&
		    longest_ns(row) > LEAST_FACTOR * (double)row->measures[RT_MEASURE_P50].ns &&
		    (!last || longest_ns(row) < same_call * longest_ns(last))) {
			out[count++] = row->subject;
			last = row;
		}
	}
	return NULL;
}
