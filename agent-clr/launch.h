/*
 * The runtime's callbacks for a program that is traced from its start. A chosen method gets its
 * new IL when it is first compiled; it is never inlined, and its ReadyToRun code is never used.
 */
#pragma once

#include "agent-clr/com.h"

rt_hresult rt_on_initialize(void *self, struct rt_unknown *info);
rt_hresult rt_on_module_loaded(void *self, rt_module_id module, rt_hresult status);
rt_hresult rt_on_module_unloading(void *self, rt_module_id module);
rt_hresult rt_on_compiling(void *self, rt_function_id function);
rt_hresult rt_on_precompiled_found(void *self, rt_function_id function, int32_t *may_use);
rt_hresult rt_on_inlining(void *self, rt_function_id caller, rt_function_id callee,
			  int32_t *may_inline);
