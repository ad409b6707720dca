/* Reading a loaded module's dynamic symbols. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Whether the module calls one of `wanted`, which ends with NULL, and leaves it to another to
 * define. */
bool rt_imports(const struct link_map *module, const char *const *wanted);

/* Whether the module names the library among those that it needs. */
bool rt_needs(const struct link_map *module, const struct link_map *library);

/* The module's own `name`, or NULL. Unlike dlsym, it takes no lock and leaves dlerror alone. */
void *rt_exported(const struct link_map *module, const char *name);

/* An entry of the global offset table, for a symbol which another module defines. */
struct rt_imported {
	const char *name;
	size_t symbol;
	void *_Atomic *entry;
	bool may_be_lazy;
};

typedef void rt_import_visitor(void *context, const struct rt_imported *import);
void rt_visit_imports(const struct link_map *module, rt_import_visitor *visit, void *context);

/* The version that the module asks of an imported symbol, such as "GLIBC_2.34"; or an empty text.
 */
const char *rt_version_needed(const struct link_map *module, size_t symbol);
