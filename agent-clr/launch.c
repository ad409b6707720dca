#include "agent-clr/launch.h"

#include "agent-clr/choice.h"
#include "agent-clr/inliners.h"
#include "agent-clr/instances.h"
#include "agent-clr/patterns.h"
#include "agent-clr/rewrite.h"
#include "agent-clr/runtime.h"
#include "agent-clr/tokens.h"
#include "agent-native/managed.h"

rt_hresult rt_on_initialize(void *self, struct rt_unknown *info)
{
	(void)self;
	if (!rt_managed_begin() || !rt_runtime_connect(info))
		return RT_E_CANCEL_ACTIVATION;
	rt_patterns_load();
	rt_runtime_monitor(RT_MONITOR_MODULE_LOADS);
	return RT_S_OK;
}

rt_hresult rt_on_module_loaded(void *self, rt_module_id module, rt_hresult status)
{
	(void)self;
	struct rt_assembly *assembly = status >= 0 ? rt_assembly_new(module) : NULL;
	if (!assembly)
		return RT_S_OK;
	if (rt_choose_assembly(assembly)) {
		rt_tokens_declare_probes(assembly);
		rt_runtime_monitor(RT_MONITOR_JIT_COMPILATION);
		if (assembly->flags & RT_MODULE_READY_TO_RUN)
			rt_runtime_monitor(RT_MONITOR_CACHE_SEARCHES);
	}
	rt_assemblies_add(assembly);
	rt_inliners_find(assembly);
	if (!rt_choice_remains())
		rt_runtime_stop_monitoring();
	return RT_S_OK;
}

rt_hresult rt_on_module_unloading(void *self, rt_module_id module)
{
	(void)self;
	rt_instances_forget_module(module);
	struct rt_assembly *assembly = rt_assemblies_remove(module);
	if (assembly) {
		rt_rewrite_forget(assembly);
		rt_assembly_free(assembly);
	}
	return RT_S_OK;
}

/* The body and its map then serve every function that is made from the same definition. */
static bool deliver(rt_function_id function, struct rt_method_ref method,
		    const struct rt_il_image *image)
{
	struct rt_body_allocator *allocator;
	if (RT_CALL(rt_runtime, GetILFunctionBodyAllocator, method.module, &allocator) < 0)
		return false;
	uint8_t *body = RT_CALL(allocator, Alloc, image->size);
	rt_release(allocator);
	if (!body)
		return false;
	memcpy(body, image->bytes, image->size);
	if (RT_CALL(rt_runtime, SetILFunctionBody, method.module, method.token, body) < 0)
		return false;
	RT_CALL(rt_runtime, SetILInstrumentedCodeMap, function, true, image->map_count, image->map);
	return true;
}

static void instrument(struct rt_assembly *assembly, rt_function_id function,
		       struct rt_method_ref method)
{
	struct rt_il_image image = {0};
	const char *failure = rt_rewrite(assembly, method.token, &image);
	if (!failure && !deliver(function, method, &image))
		failure = "the runtime did not take its new IL";
	rt_il_image_free(&image);
	if (failure)
		rt_skip_method(assembly, method.token, failure);
	else
		assembly->verdicts[method.token & RT_TOKEN_ROW] = RT_REWRITTEN;
}

rt_hresult rt_on_compiling(void *self, rt_function_id function)
{
	(void)self;
	struct rt_method_ref method = rt_runtime_method_of(function);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	if (rt_choose_method(assembly, method.token) != RT_CHOSEN)
		return RT_S_OK;
	/* A thread that compiles another instantiation waits here until the new IL is in place. */
	pthread_mutex_lock(&assembly->rewriting);
	if (rt_choose_method(assembly, method.token) == RT_CHOSEN)
		instrument(assembly, function, method);
	pthread_mutex_unlock(&assembly->rewriting);
	return RT_S_OK;
}

rt_hresult rt_on_precompiled_found(void *self, rt_function_id function, int32_t *may_use)
{
	(void)self;
	struct rt_method_ref method = rt_runtime_method_of(function);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	*may_use = !assembly || (rt_choose_method(assembly, method.token) == RT_LEFT_ALONE &&
				 !rt_inliners_include(assembly, method.token));
	return RT_S_OK;
}

rt_hresult rt_on_inlining(void *self, rt_function_id caller, rt_function_id callee,
			  int32_t *may_inline)
{
	(void)self;
	(void)caller;
	struct rt_method_ref method = rt_runtime_method_of(callee);
	*may_inline =
		rt_choose_method(rt_assemblies_find(method.module), method.token) == RT_LEFT_ALONE;
	return RT_S_OK;
}
