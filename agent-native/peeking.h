/* Reads a string that may not be there. The kernel does the reading, so no fault can follow. */
#pragma once

#include <link.h>

#include "proto/values.h"

/* As a recording starts: finds out whether older seccomp filters could kill us for asking. */
void rt_peeking_begin(void);

/* Before a module runs: gives up reading if it may install a filter that the gate would not see. */
void rt_peeking_examine(const ElfW(Ehdr) * module, uintptr_t bias);

/* Gives the head of the text, as rt_text_head() does. `out` gets more than the text's bytes. */
uint32_t rt_peek_text(uintptr_t address, char out[static RT_MAX_TEXT_UNITS + 1]);
