#include "agent-clr/launch.h"

#include <stdlib.h>

#include "agent-clr/attach/inliners.h"
#include "agent-clr/choice.h"
#include "agent-clr/jit/jit.h"
#include "agent-clr/late_session.h"
#include "agent-clr/patterns.h"
#include "agent-clr/pauses.h"
#include "agent-clr/rewrite/rewrite.h"
#include "agent-clr/rewrite/tokens.h"
#include "agent-clr/runtime.h"
#include "agent-native/attach.h"
#include "agent-native/managed/managed.h"

/* Each callback reads under it. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic bool is_launched;
static uint32_t recording;

/* If true, call end_callback(). */
static bool begin_callback(void)
{
	pthread_rwlock_rdlock(&lock);
	if (is_launched)
		return true;
	pthread_rwlock_unlock(&lock);
	return false;
}

static void end_callback(void)
{
	pthread_rwlock_unlock(&lock);
}

rt_hresult rt_on_initialize(void *self, struct rt_unknown *info)
{
	(void)self;
	if (!rt_managed_begin() || !rt_runtime_connect(info))
		return RT_E_CANCEL_ACTIVATION;
	recording = rt_managed_recording();
	is_launched = true;
	rt_patterns_load(getenv(RT_CHOICE_VARIABLE) ?: "");
	rt_managed_enlarge_stacks(info->slots->QueryInterface);
	rt_runtime_monitor(RT_MONITOR_MODULE_LOADS | RT_ENABLE_STACK_SNAPSHOT);
	rt_jit_watch();
	rt_pauses_watch(true);
	return RT_S_OK;
}

bool rt_launch_is_recorded(void)
{
	return is_launched && recording == rt_managed_recording() && rt_agent_is_recording();
}

void rt_launch_end(void)
{
	rt_jit_stop_watching();
	pthread_rwlock_wrlock(&lock);
	/* Nobody has watched for unloading, so what the table holds may be gone. */
	if (is_launched && !rt_choice_remains()) {
		while (rt_assemblies_first())
			rt_assembly_free(rt_assemblies_remove(rt_assemblies_first()->id));
	}
	is_launched = false;
	pthread_rwlock_unlock(&lock);
	rt_pauses_stop_watching();
}

static void add_assembly(struct rt_assembly *assembly)
{
	if (rt_choose_assembly(assembly)) {
		rt_tokens_declare_probes(assembly);
		rt_runtime_monitor(RT_MONITOR_JIT_COMPILATION);
		if (assembly->flags & RT_MODULE_READY_TO_RUN)
			rt_runtime_monitor(RT_MONITOR_CACHE_SEARCHES);
	}
	rt_assemblies_add(assembly);
	rt_inliners_find(assembly);
	if (!rt_choice_remains())
		rt_runtime_monitor_only(0);
}

bool rt_launch_take_module(rt_module_id module)
{
	rt_managed_restore_stack_limit();
	if (!begin_callback())
		return false;
	struct rt_assembly *assembly = rt_assembly_new(module);
	if (assembly)
		add_assembly(assembly);
	end_callback();
	return true;
}

/* The body and its map then serve every function that is made from the same definition. */
static bool deliver(void *function, struct rt_method_ref method, const struct rt_il_image *image)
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
	RT_CALL(rt_runtime, SetILInstrumentedCodeMap, *(rt_function_id *)function, true,
		image->map_count, image->map);
	return true;
}

rt_hresult rt_on_compiling(void *self, rt_function_id function)
{
	(void)self;
	if (!begin_callback())
		return RT_S_OK;
	struct rt_method_ref method = rt_runtime_method_of(function);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	if (assembly && assembly->tokens.quick_probe)
		rt_late_session_note_compiling();
	if (assembly && rt_choose_method(assembly, method.token) == RT_CHOSEN) {
		/* A thread that compiles another instantiation waits until the IL is in place. */
		pthread_mutex_lock(&assembly->rewriting);
		if (rt_choose_method(assembly, method.token) == RT_CHOSEN)
			rt_instrument(assembly, method.token, deliver, &function);
		pthread_mutex_unlock(&assembly->rewriting);
	}
	end_callback();
	return RT_S_OK;
}

rt_hresult rt_on_precompiled_found(void *self, rt_function_id function, int32_t *may_use)
{
	(void)self;
	*may_use = true;
	if (!begin_callback())
		return RT_S_OK;
	struct rt_method_ref method = rt_runtime_method_of(function);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	*may_use = !assembly || (rt_choose_method(assembly, method.token) == RT_LEFT_ALONE &&
				 !rt_inliners_include(assembly, method.token));
	end_callback();
	return RT_S_OK;
}

rt_hresult rt_on_inlining(void *self, rt_function_id caller, rt_function_id callee,
			  int32_t *may_inline)
{
	(void)self;
	(void)caller;
	*may_inline = true;
	if (!begin_callback())
		return RT_S_OK;
	struct rt_method_ref method = rt_runtime_method_of(callee);
	*may_inline =
		rt_choose_method(rt_assemblies_find(method.module), method.token) == RT_LEFT_ALONE;
	end_callback();
	return RT_S_OK;
}
