/* A stream that compresses what is written to it. */
#pragma once

#include <stdio.h>

/* NULL means out of memory. fclose() ends the gzip data, and leaves `out` open, with any error. */
FILE *rt_gzip_open(FILE *out);
