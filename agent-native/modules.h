/* The executable and the libraries that sites lie in. Use within a section, under the lock. */
#pragma once

#include <dlfcn.h>
#include <link.h>

#include "proto/ring.h"

/* The number in the ring of the module at `address`, for the next site to be defined; or 0. */
uint16_t rt_module_number(uintptr_t address);

/* Adds a module to the ring's table, with `path`, and gives its number; 0 if that is full. */
uint16_t rt_module_define(struct rt_ring_module module, const char *path);

/*
 * Tells of a module that has just been loaded. If it has hooks its file goes to the collector now,
 * before the program can delete it, change directory or give up its rights.
 */
void rt_module_loaded(uintptr_t address);

/* Sends its file whether or not it has hooks. */
void rt_module_admit(uintptr_t address);

/* Forgets the sites of the modules that lay there. */
void rt_modules_unloaded(uintptr_t start, uintptr_t end);

bool rt_module_has_hooks(const struct link_map *module);
bool rt_module_has_mcount(const struct link_map *module);
const char *rt_module_path(const struct dl_find_object *object);
/* The file that is mapped, for the caller to close; or -1. */
int rt_module_open(const struct dl_find_object *object);

/* Before a new recording, as nobody has watched what was loaded since the last. */
void rt_modules_forget(void);
