/* Which of a file's functions --args has chosen. */
#pragma once

#include "collect/choice/chooser.h"
#include "collect/functions/module_files.h"

/*
 * Appends, in order, ranges that hold their code, with that of their clones and pieces. Each starts
 * where a symbol does.
 */
RT_MUST_CHECK struct rt_error *rt_value_choice_of_image(const struct rt_chooser *chooser,
							struct rt_image *image,
							rt_chosen_ranges *out);

/* The same for a file that has an image. It is worked out once, and belongs to the file. */
RT_MUST_CHECK struct rt_error *rt_value_choice_of_file(const struct rt_chooser *chooser,
						       struct rt_module_file *file,
						       const rt_chosen_ranges **out);

RT_NEW_ERROR struct rt_error *rt_error_no_types(const char *function, const char *path);
