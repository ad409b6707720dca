#include "symbols/clones.h"

#include <string.h>
#include <sys/param.h>

#include "base/order.h"

/* Not ".lto_priv" or ".llvm": those tell apart different static functions of one name. */
static const char *const clone_suffixes[] = {".cold", ".constprop.", ".isra.", ".part.",
					     ".specialized."};

static struct rt_stem stem_of(const struct rt_symbol_table *symbols, const struct rt_span *function)
{
	const struct rt_symbol_entry *entry = &symbols->entries.items[function->value];
	struct rt_stem stem = {entry->name, strlen(entry->name), entry->unit, function};
	const char *dot = strchr(entry->name, '.');
	for (size_t i = 0; dot && i < RT_COUNT(clone_suffixes); i++) {
		const char *suffix = strstr(dot, clone_suffixes[i]);
		if (suffix)
			stem.length = MIN(stem.length, (size_t)(suffix - entry->name));
	}
	return stem;
}

static bool is_clone(const struct rt_stem *stem)
{
	return stem->name[stem->length];
}

static int compare_kin(const struct rt_stem *a, const struct rt_stem *b)
{
	return RT_COMPARE(a->length, b->length) ?: memcmp(a->name, b->name, a->length) ?: RT_COMPARE(a->unit, b->unit);
}

/* Among kin the original comes first, and cold pieces last. */
static int compare_stems(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_stem *a = left, *b = right;
	return compare_kin(a, b) ?: RT_COMPARE(is_clone(a), is_clone(b)) ?: RT_COMPARE(!!strstr(a->name, ".cold"), !!strstr(b->name, ".cold")) ?: RT_COMPARE(a->function, b->function);
}

static const struct rt_stem *first_of_kin(const struct rt_clones *clones,
					  const struct rt_stem *wanted)
{
	size_t low = RT_BISECT(i, clones->by_stem.count,
			       compare_kin(&clones->by_stem.items[i], wanted) < 0);
	const struct rt_stem *found = clones->by_stem.items + low;
	return low < clones->by_stem.count && !compare_kin(found, wanted) ? found : NULL;
}

struct rt_error *rt_clones_find_original(struct rt_clones *clones,
					 const struct rt_symbol_table *symbols,
					 const struct rt_span **function)
{
	struct rt_stem stem = stem_of(symbols, *function);
	if (!is_clone(&stem))
		return NULL;
	if (!clones->by_stem.count) {
		RT_TRY(RT_VECTOR_RESERVE(&clones->by_stem, symbols->spans.count));
		RT_VECTOR_EACH (span, &symbols->spans)
			clones->by_stem.items[clones->by_stem.count++] = stem_of(symbols, span);
		RT_VECTOR_SORT(&clones->by_stem, compare_stems, NULL);
	}
	/* A clone is always static, even when its function is not. */
	const struct rt_stem *first = first_of_kin(clones, &stem);
	stem.unit = 0;
	const struct rt_stem *global =
		first && is_clone(first) ? first_of_kin(clones, &stem) : NULL;
	if (global && !is_clone(global))
		first = global;
	*function = first ? first->function : *function;
	return NULL;
}
