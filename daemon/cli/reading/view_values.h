/* The arguments and results that the viewer is told of. */
#pragma once

#include "base/json_writer.h"
#include "cli/reading/view_data.h"

/* The fields "values" and "valued" of its calls: see view/page/data.js. */
RT_MUST_CHECK struct rt_error *rt_view_values_write(struct rt_json *json,
						    const struct rt_view_data *data);
