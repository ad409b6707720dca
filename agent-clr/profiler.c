/* The COM objects through which the runtime loads the agent and calls it. Both are static. */
#include <string.h>

#include "agent-clr/attach/compile_gate.h"
#include "agent-clr/attach/control.h"
#include "agent-clr/attach/session.h"
#include "agent-clr/attach/tiers.h"
#include "agent-clr/exceptions.h"
#include "agent-clr/jit/jit.h"
#include "agent-clr/launch.h"
#include "agent-clr/pauses.h"
#include "agent-clr/runtime.h"

/* Slots of IUnknown, IClassFactory and ICorProfilerCallback10. */
enum {
	QUERY_INTERFACE = 0,
	ADD_REF = 1,
	RELEASE = 2,

	CREATE_INSTANCE = 3,
	LOCK_SERVER = 4,

	INITIALIZE = 3,
	SHUTDOWN = 4,
	MODULE_LOAD_FINISHED = 14,
	MODULE_UNLOAD_STARTED = 15,
	JIT_COMPILATION_STARTED = 23,
	JIT_COMPILATION_FINISHED = 24,
	JIT_CACHED_FUNCTION_SEARCH_STARTED = 25,
	JIT_INLINING = 28,
	RUNTIME_SUSPEND_STARTED = 42,
	RUNTIME_RESUME_STARTED = 45,
	RUNTIME_THREAD_SUSPENDED = 47,
	RUNTIME_THREAD_RESUMED = 48,
	EXCEPTION_THROWN = 54,
	EXCEPTION_SEARCH_FILTER_ENTER = 57,
	EXCEPTION_SEARCH_FILTER_LEAVE = 58,
	EXCEPTION_UNWIND_FUNCTION_ENTER = 62,
	EXCEPTION_UNWIND_FUNCTION_LEAVE = 63,
	EXCEPTION_UNWIND_FINALLY_ENTER = 64,
	EXCEPTION_UNWIND_FINALLY_LEAVE = 65,
	EXCEPTION_CATCHER_ENTER = 66,
	GARBAGE_COLLECTION_STARTED = 73,
	INITIALIZE_FOR_ATTACH = 80,
	PROFILER_ATTACH_COMPLETE = 81,
	REJIT_COMPILATION_STARTED = 83,
	GET_REJIT_PARAMETERS = 84,
	REJIT_COMPILATION_FINISHED = 85,
	REJIT_ERROR = 86,
	DYNAMIC_COMPILATION_STARTED = 92,
	DYNAMIC_COMPILATION_FINISHED = 93,
	EVENT_PIPE_EVENT_DELIVERED = 95,
	CALLBACK_COUNT = 97,
};

/* The caller clears the arguments away, so a function may leave out the last ones. */
static rt_hresult ignore(void)
{
	return RT_S_OK;
}

static uint32_t count_reference(void)
{
	return 1;
}

static rt_hresult offer(void *object, const struct rt_guid *own, const struct rt_guid *wanted,
			void **out)
{
	static const struct rt_guid unknown = {0, 0, 0, {0xc0, 0, 0, 0, 0, 0, 0, 0x46}};
	bool is_known =
		!memcmp(wanted, own, sizeof(*own)) || !memcmp(wanted, &unknown, sizeof(unknown));
	*out = is_known ? object : NULL;
	return is_known ? RT_S_OK : RT_E_NOINTERFACE;
}

static rt_hresult query_profiler(void *self, const struct rt_guid *iid, void **out)
{
	/* ICorProfilerCallback2 to 10. */
	static const struct rt_guid callbacks[] = {
		{0x8a8cc829, 0xccf2, 0x49fe, {0xbb, 0xae, 0x0f, 0x02, 0x22, 0x28, 0x07, 0x1a}},
		{0x4fd2ed52, 0x7731, 0x4b8d, {0x94, 0x69, 0x03, 0xd2, 0xcc, 0x30, 0x86, 0xc5}},
		{0x7b63b2e3, 0x107d, 0x4d48, {0xb2, 0xf6, 0xf6, 0x1e, 0x22, 0x94, 0x70, 0xd2}},
		{0x8dfba405, 0x8c9f, 0x45f8, {0xbf, 0xfa, 0x83, 0xb1, 0x4c, 0xef, 0x78, 0xb5}},
		{0xfc13df4b, 0x4448, 0x4f4f, {0x95, 0x0c, 0xba, 0x8d, 0x19, 0xd0, 0x0c, 0x36}},
		{0xf76a2dba, 0x1d52, 0x4539, {0x86, 0x6c, 0x2a, 0xa5, 0x18, 0xf9, 0xef, 0xc3}},
		{0x5bed9b15, 0xc079, 0x4d47, {0xbf, 0xe2, 0x21, 0x5a, 0x14, 0x0c, 0x07, 0xe0}},
		{0x27583ec3, 0xc8f5, 0x482f, {0x80, 0x52, 0x19, 0x4b, 0x8c, 0xe4, 0x70, 0x5a}},
		{0xcec5b60e, 0xc69c, 0x495f, {0x87, 0xf6, 0x84, 0xd2, 0x8e, 0xe1, 0x6f, 0xfb}},
	};
	for (size_t i = 0; i < sizeof(callbacks) / sizeof(*callbacks); i++) {
		if (offer(self, &callbacks[i], iid, out) == RT_S_OK)
			return RT_S_OK;
	}
	return RT_E_NOINTERFACE;
}

static rt_hresult on_jit_begun(void *self, rt_function_id function)
{
	rt_on_jit_begun(self, function);
	rt_gate_note_start();
	return RT_S_OK;
}

static rt_hresult on_compiling_version(void *self, rt_function_id function, uintptr_t version)
{
	if (rt_tiers_is_outdated(function, version))
		rt_session_renew(function);
	return on_jit_begun(self, function);
}

static rt_hresult on_compiling(void *self, rt_function_id function)
{
	on_compiling_version(self, function, 0);
	return rt_on_compiling(self, function);
}

static rt_hresult on_inlining(void *self, rt_function_id caller, rt_function_id callee,
			      int32_t *may_inline)
{
	if (rt_gate_admits_inlining())
		return rt_on_inlining(self, caller, callee, may_inline);
	*may_inline = false;
	rt_session_renew(caller);
	return RT_S_OK;
}

static rt_hresult on_jit_ended(void *self, rt_function_id function)
{
	rt_gate_note_end();
	return rt_on_jit_ended(self, function);
}

static rt_hresult on_runtime_event(void *self, uintptr_t provider, uint32_t id, uint32_t version,
				   uint32_t metadata_size, const uint8_t *metadata, uint32_t size,
				   const uint8_t *payload)
{
	(void)self, (void)provider, (void)version, (void)metadata_size, (void)metadata;
	rt_pauses_hear(id, payload, size);
	rt_jit_hear(id, payload, size);
	return RT_S_OK;
}

static rt_hresult create_profiler(void *self, void *outer, const struct rt_guid *iid, void **out)
{
	(void)self;
	(void)outer;
	static void *slots[CALLBACK_COUNT] = {
		[QUERY_INTERFACE] = query_profiler,
		[ADD_REF] = count_reference,
		[RELEASE] = count_reference,
		[INITIALIZE] = rt_on_initialize,
		[SHUTDOWN] = rt_on_shutdown,
		[MODULE_LOAD_FINISHED] = rt_on_module_loaded,
		[MODULE_UNLOAD_STARTED] = rt_on_module_unloading,
		[JIT_COMPILATION_STARTED] = on_compiling,
		[JIT_COMPILATION_FINISHED] = on_jit_ended,
		[REJIT_COMPILATION_STARTED] = on_compiling_version,
		[REJIT_COMPILATION_FINISHED] = on_jit_ended,
		[DYNAMIC_COMPILATION_STARTED] = on_jit_begun,
		[DYNAMIC_COMPILATION_FINISHED] = on_jit_ended,
		[RUNTIME_SUSPEND_STARTED] = rt_on_suspending,
		[GARBAGE_COLLECTION_STARTED] = rt_on_collecting,
		[RUNTIME_RESUME_STARTED] = rt_on_resuming,
		[RUNTIME_THREAD_SUSPENDED] = rt_on_thread_stopped,
		[RUNTIME_THREAD_RESUMED] = rt_on_thread_resumed,
		[JIT_CACHED_FUNCTION_SEARCH_STARTED] = rt_on_precompiled_found,
		[JIT_INLINING] = on_inlining,
		[EXCEPTION_THROWN] = rt_on_exception_thrown,
		[EXCEPTION_SEARCH_FILTER_ENTER] = rt_on_filter_enter,
		[EXCEPTION_SEARCH_FILTER_LEAVE] = rt_on_filter_leave,
		[EXCEPTION_UNWIND_FUNCTION_ENTER] = rt_on_unwind_enter,
		[EXCEPTION_UNWIND_FUNCTION_LEAVE] = rt_on_unwind_leave,
		[EXCEPTION_UNWIND_FINALLY_ENTER] = rt_on_finally_enter,
		[EXCEPTION_UNWIND_FINALLY_LEAVE] = rt_on_finally_leave,
		[EXCEPTION_CATCHER_ENTER] = rt_on_catcher_enter,
		[INITIALIZE_FOR_ATTACH] = rt_on_attach,
		[PROFILER_ATTACH_COMPLETE] = rt_on_attach_complete,
		[GET_REJIT_PARAMETERS] = rt_on_recompiling,
		[REJIT_ERROR] = rt_on_recompile_error,
		[EVENT_PIPE_EVENT_DELIVERED] = on_runtime_event,
	};
	static void *profiler = slots;
	for (size_t i = 0; i < CALLBACK_COUNT; i++) {
		if (!slots[i])
			slots[i] = ignore;
	}
	/* The runtime comes here for an attach before it finds that it has its one profiler. */
	if (rt_runtime)
		rt_control_start();
	return query_profiler(&profiler, iid, out);
}

static rt_hresult query_factory(void *self, const struct rt_guid *iid, void **out)
{
	static const struct rt_guid class_factory = {1, 0, 0, {0xc0, 0, 0, 0, 0, 0, 0, 0x46}};
	return offer(self, &class_factory, iid, out);
}

__attribute__((visibility("default"))) rt_hresult DllGetClassObject(const struct rt_guid *class_id,
								    const struct rt_guid *iid,
								    void **out);

rt_hresult DllGetClassObject(const struct rt_guid *class_id, const struct rt_guid *iid, void **out)
{
	static const struct rt_guid own_id = {
		0x7b1e5a52, 0x6c0d, 0x4f3b, {0x9a, 0x57, 0x52, 0x49, 0x4e, 0x47, 0x54, 0x52}};
	static void *slots[] = {
		[QUERY_INTERFACE] = query_factory,
		[ADD_REF] = count_reference,
		[RELEASE] = count_reference,
		[CREATE_INSTANCE] = create_profiler,
		[LOCK_SERVER] = ignore,
	};
	static void *factory = slots;
	if (memcmp(class_id, &own_id, sizeof(own_id)) != 0)
		return RT_CLASS_E_CLASSNOTAVAILABLE;
	return query_factory(&factory, iid, out);
}
