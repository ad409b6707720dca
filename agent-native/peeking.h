/* Reads a string that may not be there. The kernel does the reading, so no fault can follow. */
#pragma once

#include "proto/values.h"

/* As a recording starts: finds out whether older seccomp filters could kill us for asking. */
void rt_peeking_begin(void);

/* Gives the head of the text, as rt_text_head() does. `out` gets more than the text's bytes. */
uint32_t rt_peek_text(uintptr_t address, char out[static RT_MAX_TEXT_UNITS + 1]);
