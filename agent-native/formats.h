/* Tells from a format of printf's where its arguments are. It needs no section. */
#pragma once

#include <stdbool.h>

/* False if the call may take one from the stack. `spare` general registers follow the format's. */
bool rt_format_fits_registers(const char *format, int spare);
