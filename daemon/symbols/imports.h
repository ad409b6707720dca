/* The symbols that the loader binds in a file. */
#pragma once

#include "symbols/elf_file.h"

/* `slot` is the word that gets the symbol's address. */
typedef struct rt_error *rt_import_visitor(void *context, const char *name, uint64_t slot);

/* Stops at the first error of `visit`, and gives it. */
RT_MUST_CHECK struct rt_error *rt_imports_visit(const struct rt_elf_file *file,
						rt_import_visitor *visit, void *context);
