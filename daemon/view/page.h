/* The viewer's page: all its markup, style and script, around the data of one trace. */
#pragma once

#include "base/whole_file.h"

/*
 * Writes the page with the JSON that `write_data` prints. That is deflated and put in base64, so
 * nothing in it can be taken for markup. The caller checks `out` for errors.
 */
RT_MUST_CHECK struct rt_error *rt_write_page(FILE *out, rt_file_filler *write_data, void *context);

/* Made at build time from the folder `page`. It ends inside the element that holds the data. */
extern const unsigned char rt_page_start[];
