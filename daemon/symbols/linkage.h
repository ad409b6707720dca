/* What compilers and linkers add to the name of a symbol: "parse.isra.0.cold", "open@GLIBC_2.2". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct rt_linkage {
	/* The name without its suffixes: the start of the symbol's own text, so not terminated. */
	const char *name;
	size_t length;
	/* The symbol is a piece split from a function, which has been entered by then. */
	bool is_fragment;
};

struct rt_linkage rt_linkage_parse(const char *symbol);
