/* The executable and the libraries that sites lie in. Use within a section, under the lock. */
#pragma once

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

/* Before a new recording, as nobody has watched what was loaded since the last. */
void rt_modules_forget(void);
