#include "collect/values/value_choice.h"

#include "base/cleanup.h"

struct rt_error *rt_value_choice_of_image(const struct rt_chooser *chooser, struct rt_image *image,
					  rt_chosen_ranges *out)
{
	RT_CLEANUP(rt_vector_free) rt_numbers starts = {0};
	RT_TRY(rt_image_list_functions(image, &starts));
	for (size_t i = 0; i < starts.count; i++) {
		uint64_t end = i + 1 < starts.count ? starts.items[i + 1] : UINT64_MAX;
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(image, starts.items[i], &symbol));
		if (starts.items[i] < end && rt_chooser_wants_values(chooser, symbol.name))
			RT_TRY(RT_VECTOR_PUSH(out, (struct rt_chosen_range){starts.items[i], end}));
	}
	return NULL;
}

struct rt_error *rt_value_choice_of_file(const struct rt_chooser *chooser,
					 struct rt_module_file *file, const rt_chosen_ranges **out)
{
	RT_LOCK(&file->source_lock);
	*out = &file->valued_code;
	if (file->knows_valued_code)
		return NULL;
	file->valued_code.count = 0;
	RT_TRY(rt_value_choice_of_image(chooser, file->source_image, &file->valued_code));
	file->knows_valued_code = true;
	return NULL;
}

struct rt_error *rt_error_no_types(const char *function, const char *path)
{
	return rt_error_new("--args has no type information for '%s' in '%s'; compile it with -g, "
			    "or install its debug file; .dwo files must be where the compiler left "
			    "them, and are not read under --daemon",
			    function, path);
}
