/* The files that a command would load at its start, found without running it. */
#pragma once

#include "symbols/image.h"

/* Borrows the image. */
typedef struct rt_error *rt_image_visitor(void *context, struct rt_image *image, const char *path,
					  bool is_executable);

/* The executable at `path`, and then its libraries. Those that cannot be read are left out. */
RT_MUST_CHECK struct rt_error *rt_visit_program_images(const char *path, rt_image_visitor *visit,
						       void *context);

/* False for a script and a host of .NET, whose files say nothing of what they will run. */
bool rt_program_is_plain_native(const char *path);
