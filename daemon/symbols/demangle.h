/* C++ names as people read them, in bounded time, stack and memory. */
#pragma once

#include <stdbool.h>

#include "symbols/linkage.h"

struct rt_demangled {
	char text[1 << 15];
};

bool rt_is_mangled(struct rt_linkage linkage);

/* These are false if the name is not C++, is malformed, or is too long. */

/* Without parameters or a return type: "net::Socket::read". */
bool rt_demangle_name(struct rt_linkage linkage, struct rt_demangled *out);
/* With them: "net::Socket::read(char*, int) const". */
bool rt_demangle_signature(struct rt_linkage linkage, struct rt_demangled *out);
