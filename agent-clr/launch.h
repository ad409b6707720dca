/*
 * The runtime's callbacks for a program that is traced from its start. A chosen method gets its
 * new IL when it is first compiled; it is never inlined, and its ReadyToRun code is never used.
 */
#pragma once

#include "agent-clr/com.h"

rt_hresult rt_on_initialize(void *self, struct rt_unknown *info);
rt_hresult rt_on_compiling(void *self, rt_function_id function);
rt_hresult rt_on_precompiled_found(void *self, rt_function_id function, int32_t *may_use);
rt_hresult rt_on_inlining(void *self, rt_function_id caller, rt_function_id callee,
			  int32_t *may_inline);

/* Takes a module that has been loaded. False if the program was not launched, or after the end. */
bool rt_launch_take_module(rt_module_id module);

/* Whether the recording that the program was launched under still runs. */
bool rt_launch_is_recorded(void);

/* Waits for the callbacks that are under way. Later ones do nothing. */
void rt_launch_end(void);
