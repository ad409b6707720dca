#include "instrument/type_check.h"

#include "collect/launch/launch.h"
#include "collect/launch/program_images.h"
#include "collect/values/value_choice.h"
#include "symbols/values/hook_values.h"

void rt_type_check_free(struct rt_type_check *check)
{
	for (size_t i = 0; i < RT_MAX_PATTERNS; i++)
		rt_error_free(RT_TAKE(check->findings[i].lack));
}

static struct rt_error *add_function(struct rt_type_check *check, struct rt_image *image,
				     const char *path, uint64_t address, bool has_hooks)
{
	struct rt_symbol symbol;
	RT_TRY(rt_image_symbol(image, address, &symbol));
	RT_CLEANUP(rt_signature_free) struct rt_signature signature = {0};
	bool is_known;
	RT_TRY(rt_values_describe(image, address, &signature, &is_known));
	const struct rt_choice *choice = rt_chooser_choice(check->chooser);
	struct rt_matches matches;
	rt_pattern_index_find(rt_chooser_index(check->chooser), RT_PATTERN_ARGS, symbol.name,
			      &matches);
	for (size_t i = 0; i < matches.count; i++) {
		const struct rt_pattern *pattern = &choice->patterns[matches.places[i]];
		struct rt_type_finding *finding = &check->findings[matches.places[i]];
		finding->has_typed |= is_known;
		/* Else it may be start-up code, or in a host that only runs the program. */
		bool is_meant = has_hooks || (*pattern->glob != '*' && rt_image_has_names(image));
		if (!is_known && is_meant && !finding->lack)
			finding->lack = rt_error_no_types(symbol.name, path);
	}
	return NULL;
}

struct rt_error *rt_type_check_add(struct rt_type_check *check, struct rt_image *image,
				   const char *path, bool may_be_patched)
{
	if (!rt_chooser_has(check->chooser, RT_PATTERN_ARGS))
		return NULL;
	RT_CLEANUP(rt_vector_free) rt_chosen_ranges chosen = {0};
	RT_TRY(rt_value_choice_of_image(check->chooser, image, &chosen));
	RT_VECTOR_EACH (code, &chosen) {
		struct rt_hooked_function hooked;
		RT_TRY(rt_image_hooked_function_at(image, code->start, &hooked));
		if (hooked.address || may_be_patched)
			RT_TRY(add_function(check, image, path, code->start, hooked.address));
	}
	return NULL;
}

struct rt_error *rt_type_check_judge(struct rt_type_check *check, void (*tell)(const char *text))
{
	for (size_t i = 0; i < RT_MAX_PATTERNS; i++) {
		struct rt_type_finding *finding = &check->findings[i];
		if (finding->lack && !finding->has_typed)
			return RT_TAKE(finding->lack);
		if (finding->lack)
			tell(rt_error_message(finding->lack));
	}
	return NULL;
}

static struct rt_error *add_image(void *context, struct rt_image *image, const char *path,
				  bool is_executable)
{
	struct rt_type_check *check = context;
	return rt_type_check_add(check, image, path,
				 is_executable || rt_chooser_may_patch(check->chooser));
}

struct rt_error *rt_check_types_of_program(const struct rt_chooser *chooser, const char *program,
					   void (*tell)(const char *text))
{
	char path[PATH_MAX];
	if (!rt_chooser_has(chooser, RT_PATTERN_ARGS) || rt_launch_find(program, path))
		return NULL;
	RT_CLEANUP(rt_type_check_free) struct rt_type_check check = {.chooser = chooser};
	RT_TRY(rt_visit_program_images(path, add_image, &check));
	return rt_type_check_judge(&check, tell);
}
