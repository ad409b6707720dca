/* Ends the calls that an exception unwinds. */
#pragma once

#include "agent-clr/com.h"

/* Records that a call has ended by an exception of `type`, which is 0 if unknown. It may wait. */
void rt_leave_by_exception(uint32_t method, rt_class_id type);

/* As rt_managed_define_exception() gives it. It may wait. */
uint32_t rt_exception_number(rt_class_id type);

/* Defines the types that are known so far in a new recording. */
void rt_exceptions_renumber(void);

/*
 * A method with an explicit tail call cannot have a handler. These stand in for the probes of
 * managed.h in such a method, and keep a list of its open calls for the callbacks below.
 */
intptr_t rt_unguarded_enter(uint32_t method, const struct rt_method_ref *definition);
intptr_t rt_unguarded_leave(uint32_t method, const struct rt_method_ref *definition);
void rt_unguarded_enter_slowly(uint32_t method, const struct rt_method_ref *definition);
void rt_unguarded_leave_slowly(uint32_t method, const struct rt_method_ref *definition);

/* The runtime's callbacks. Call rt_exceptions_watch() before the first such method runs. */
void rt_exceptions_watch(void);
rt_hresult rt_on_exception_thrown(void *self, rt_object_id exception);
rt_hresult rt_on_filter_enter(void *self);
rt_hresult rt_on_filter_leave(void *self);
rt_hresult rt_on_unwind_enter(void *self, rt_function_id function);
rt_hresult rt_on_unwind_leave(void *self);
rt_hresult rt_on_finally_enter(void *self);
rt_hresult rt_on_finally_leave(void *self);
rt_hresult rt_on_catcher_enter(void *self);
