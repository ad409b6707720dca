/* The PE image of a loaded assembly, whose headers the runtime has checked. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of one that is laid out as its file would be. */
size_t rt_image_stored_size(const uint8_t *image);

/* Of one whose sections are mapped at their addresses. */
const uint8_t *rt_image_metadata(const uint8_t *image, uint32_t *size);
