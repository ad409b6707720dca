/* The areas of stubs (proto/stubs.h) in this process. Use within a section, under the lock. */
#pragma once

#include "proto/stubs.h"

/* The area for the module, which is new unless it had one of this size. NULL sets errno,
 * to ENOSPC at RT_MOST_STUB_AREAS. */
struct rt_stub_place *rt_stubs_place(const struct rt_patch_offer *offer);

/* Tells the collector of an area that has been filled in. */
void rt_stubs_publish(struct rt_stub_place *place, bool is_inherited);

/*
 * For unwinders, at any time and without the lock. Copies an entry of the list if it is in use, and
 * then keeps its area mapped until the release.
 */
bool rt_stubs_hold(size_t number, struct rt_stub_place *copy);
void rt_stubs_release(size_t number);

/* In a child of fork. */
void rt_stubs_inherit(void);

/*
 * For a hook's return address in a stub, gives one in the stub's function: its second byte, where
 * the stack is as it is at every hook. Gives any other address back.
 */
uintptr_t rt_stubs_origin(uintptr_t address);
