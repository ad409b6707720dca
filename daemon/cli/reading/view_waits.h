/* The field "waits" of the page's data: see view/page/waits.js. */
#pragma once

#include "base/json_writer.h"
#include "cli/reading/view_data.h"

void rt_view_write_waits(struct rt_json *json, const struct rt_view_data *data);
