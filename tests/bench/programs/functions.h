/* Empty functions, from ten_functions.c or many_functions.c. */
#pragma once

extern void (*const functions[])(void);
extern const long function_count;
