#include "collect/launch/trigger_check.h"

#include <stdio.h>

#include "base/suggest.h"
#include "base/units.h"
#include "collect/choice/outcomes.h"
#include "collect/launch/launch.h"
#include "collect/launch/program_images.h"

struct finding {
	bool is_found;
	/* The first library that has it, and is not recorded. */
	char library[NAME_MAX + 1];
};

struct search {
	const struct rt_chooser *chooser;
	/* In step with the triggers. */
	RT_VECTOR(struct finding) findings;
	size_t missing;
	/* Of the functions that were looked at. */
	struct rt_intern_pool names;
};

static void search_free(struct search *search)
{
	rt_vector_free(&search->findings);
	rt_intern_pool_free(&search->names);
}

static void note_matches(struct search *search, const struct rt_matches *matches, const char *path,
			 bool is_recorded)
{
	for (size_t i = 0; i < matches->count; i++) {
		struct finding *finding = &search->findings.items[matches->places[i]];
		search->missing -= is_recorded && !finding->is_found;
		finding->is_found |= is_recorded;
		if (!*finding->library)
			snprintf(finding->library, sizeof(finding->library), "%s", basename(path));
	}
}

static struct rt_error *search_image(void *context, struct rt_image *image, const char *path,
				     bool is_executable)
{
	struct search *search = context;
	const bool needs_hooks = !is_executable && !rt_chooser_may_patch(search->chooser);
	RT_CLEANUP(rt_vector_free) rt_numbers addresses = {0};
	if (search->missing)
		RT_TRY(rt_image_list_functions(image, &addresses));
	for (size_t i = 0; i < addresses.count && search->missing; i++) {
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(image, addresses.items[i], &symbol));
		RT_TRY(rt_intern(&search->names, symbol.name, strlen(symbol.name), &(uint32_t){0}));
		struct rt_matches matches;
		if (!rt_pattern_index_find(rt_chooser_index(search->chooser), RT_PATTERN_WHEN,
					   symbol.name, &matches))
			continue;
		struct rt_hooked_function hooked = {0};
		if (needs_hooks)
			RT_TRY(rt_image_hooked_function_at(image, addresses.items[i], &hooked));
		note_matches(search, &matches, path, !needs_hooks || hooked.address);
	}
	return NULL;
}

static struct rt_error *doubt_of(const struct search *search, const struct finding *finding,
				 const char *glob, const char *path)
{
	if (*finding->library)
		return rt_error_new("--when '%s' matches only in %s, which is not recorded; add "
				    "--patch with that pattern, or --module with that library",
				    glob, finding->library);
	struct rt_suggestions near = {.typed = glob};
	RT_VECTOR_EACH (name, &search->names.copies)
		rt_suggestions_consider(&near, name->bytes);
	return rt_suggestions_advise(
		&near,
		rt_error_new("--when '%s' matches no function of %s or its libraries, so only a "
			     "plugin or a child can set it off",
			     glob, basename(path)),
		"a name includes its namespace and class");
}

static void tell_doubts(const struct search *search, const struct rt_trigger *triggers,
			const char *path, void (*tell)(const char *text))
{
	for (size_t i = 0, told = 0; told < search->missing; i++) {
		const struct finding *finding = &search->findings.items[i];
		if (finding->is_found)
			continue;
		const size_t left = search->missing - told;
		const bool sums_up = rt_should_count_the_rest(told, left);
		struct rt_error *doubt =
			sums_up ? rt_error_new("%s more triggers match no function that is "
					       "recorded, from '%s' on",
					       rt_format_count(left).text, triggers[i].glob)
				: doubt_of(search, finding, triggers[i].glob, path);
		tell(rt_error_message(doubt));
		rt_error_free(doubt);
		told += sums_up ? left : 1;
	}
}

struct rt_error *rt_check_triggers_of_program(struct rt_chooser *chooser, const char *program,
					      void (*tell)(const char *text))
{
	char path[PATH_MAX];
	if (!rt_chooser_has(chooser, RT_PATTERN_WHEN) || rt_launch_find(program, path) ||
	    !rt_program_is_plain_native(path))
		return NULL;
	const struct rt_flight_plan *plan = rt_chooser_flight(chooser);
	RT_CLEANUP(search_free) struct search search = {.chooser = chooser};
	RT_VECTOR_EACH (trigger, &plan->triggers) {
		/* So a function with no symbol is named. */
		const bool is_address = strstr(trigger->glob, "+0x");
		RT_TRY(RT_VECTOR_PUSH(&search.findings, (struct finding){.is_found = is_address}));
		search.missing += !is_address;
	}
	RT_TRY(rt_visit_program_images(path, search_image, &search));
	tell_doubts(&search, plan->triggers.items, path, tell);
	return NULL;
}
