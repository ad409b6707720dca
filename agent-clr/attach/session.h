/*
 * A recording in a program that is already running. The runtime is asked to compile each chosen
 * method again, with all that have it inlined, and at the end to go back to the code that it had.
 * The control thread makes every call here that is not one of the runtime's callbacks.
 */
#pragma once

#include "agent-clr/choice.h"

/* Call it before the next two. Gives 0, or an errno value: EBUSY while methods are recorded. */
int rt_session_take_over(void);

/* Shows `witness` the names that the patterns in `choice` are held against. */
void rt_session_survey(const char *choice, rt_name_witness *witness);

/* Joins the writer's recording. Gives 0 once every new call will have probes, or an errno value. */
int rt_session_open(const char *choice);

/* False once the recording that it joined has ended. */
bool rt_session_is_recorded(void);

/*
 * Takes the probes out of the methods that the collector has switched off, and renews those that
 * the runtime would never optimize.
 */
void rt_session_tend(void);

/* Does nothing if it is not open. */
void rt_session_close(void);

/* Any thread. Gives the number for a call that was under way, or false if it is not chosen. */
bool rt_session_number_caller(struct rt_method_ref method, uint32_t *number);

/* Any thread. Has the code of a function put in place again, for the runtime to optimize it. */
void rt_session_renew(rt_function_id function);

/*
 * Keeps each assembly loaded, and the runtime from ending, until the second call. False if it has
 * ended; then there is no second call.
 */
bool rt_session_pin_runtime(void);
void rt_session_unpin_runtime(void);

/* Any thread. The runtime is ending, and is asked for nothing from now on. */
void rt_session_shut_down(void);

rt_hresult rt_on_module_loaded(void *self, rt_module_id module, rt_hresult status);
rt_hresult rt_on_module_unloading(void *self, rt_module_id module);
rt_hresult rt_on_recompiling(void *self, rt_module_id module, uint32_t token,
			     struct rt_function_control *control);
rt_hresult rt_on_recompile_error(void *self, rt_module_id module, uint32_t token);
