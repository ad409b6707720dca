/* The field "async" of the page's data: see view/page/async_lane.js. */
#pragma once

#include "analyze/selection.h"
#include "base/json_writer.h"

RT_MUST_CHECK struct rt_error *rt_view_write_async(struct rt_json *json,
						   struct rt_selection *selection);
