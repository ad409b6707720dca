#include "agent-clr/attach/session.h"

#include <errno.h>

#include "agent-clr/attach/compile_gate.h"
#include "agent-clr/attach/inliners.h"
#include "agent-clr/attach/loading.h"
#include "agent-clr/attach/tiers.h"
#include "agent-clr/attach/versions.h"
#include "agent-clr/attach/writable.h"
#include "agent-clr/exceptions.h"
#include "agent-clr/jit/jit.h"
#include "agent-clr/late_session.h"
#include "agent-clr/launch.h"
#include "agent-clr/patterns.h"
#include "agent-clr/pauses.h"
#include "agent-clr/rewrite/inlining_hints.h"
#include "agent-clr/rewrite/probes.h"
#include "agent-clr/rewrite/rewrite.h"
#include "agent-clr/rewrite/tokens.h"
#include "agent-clr/runtime.h"
#include "agent-clr/stacks/entry_stacks.h"
#include "agent-native/attach.h"
#include "agent-native/managed/managed.h"
#include "proto/clock.h"
#include "proto/control.h"

/*
 * Guards all that follows, the verdicts, versions.h, and the list of assemblies against change. The
 * gate is shut before it is taken. Other files' locks come after it, and not during a request.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Taken before the gate and `lock`, and held alone while events are switched: see events.h. */
static pthread_mutex_t switching = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;
/* Set at once; whoever sets it then waits for both locks. */
static _Atomic bool is_shut_down;
static uint32_t recording;
/* Once ReJIT is enabled the runtime must go on asking us about the versions that it has made. */
static uint32_t idle_events = RT_MONITOR_MODULE_LOADS | RT_MONITOR_JIT_COMPILATION;
/* The methods that wait to be put in place again; see tiers.h. */
static struct rt_batch held_back;
/* What the control thread has yet to request of those, and of the muted ones. */
static struct rt_batch due;
/* A try that is refused has paused the program, so the next waits until then. */
static uint64_t next_try_ns;
static const uint64_t retry_ns = 5000000000;

#define EACH_ASSEMBLY(assembly)                                                   \
	for (struct rt_assembly * (assembly) = rt_assemblies_first(); (assembly); \
	     (assembly) = (assembly)->next)

bool rt_session_is_recorded(void)
{
	return is_open && recording == rt_managed_recording() && rt_agent_is_recording();
}

/* Gives NULL if it is known already, as one that loads during the catching up may be. */
static struct rt_assembly *add_assembly(rt_module_id module)
{
	struct rt_assembly *assembly = rt_assemblies_find(module) ? NULL : rt_assembly_new(module);
	if (assembly)
		rt_assemblies_add(assembly);
	return assembly;
}

static void catch_up(void)
{
	struct rt_module_list *list = NULL;
	rt_module_id module;
	uint32_t count;
	if (RT_CALL(rt_runtime, EnumModules, &list) < 0)
		return;
	while (RT_CALL(list, Next, 1, &module, &count) == RT_S_OK)
		add_assembly(module);
	rt_release(list);
}

static void close_assemblies(void)
{
	EACH_ASSEMBLY(assembly)
	rt_assembly_close(assembly);
}

int rt_session_take_over(void)
{
	if (is_open || rt_launch_is_recorded())
		return EBUSY;
	rt_launch_end();
	pthread_mutex_lock(&lock);
	if (!is_shut_down) {
		rt_runtime_monitor_only(idle_events);
		catch_up();
		close_assemblies();
	}
	pthread_mutex_unlock(&lock);
	return 0;
}

void rt_session_survey(const char *choice, rt_name_witness *witness)
{
	pthread_mutex_lock(&lock);
	rt_patterns_load(choice);
	for (struct rt_assembly *assembly = rt_assemblies_first(); assembly && !is_shut_down;
	     assembly = assembly->next) {
		rt_survey_assembly(assembly, witness);
		rt_assembly_close(assembly);
	}
	pthread_mutex_unlock(&lock);
}

/* NULL if the runtime can compile its methods anew. */
static const char *obstacle_of(const struct rt_assembly *assembly)
{
	if (assembly->flags & RT_MODULE_COLLECTIBLE)
		return "the runtime does not recompile an assembly that can be unloaded";
	/* If one of the JIT's helpers has no code yet: dotnet/runtime issue 112636. */
	if (assembly->is_core_library && rt_runtime_version == 9)
		return ".NET 9 can crash when this assembly is recompiled; use ringtrace record";
	return NULL;
}

static void queue_assembly(struct rt_batch *batch, struct rt_assembly *assembly)
{
	if (rt_choose_assembly(assembly) && obstacle_of(assembly)) {
		rt_managed_remark(RT_REMARK_SKIPPED, assembly->path, obstacle_of(assembly));
		rt_assembly_close(assembly);
	}
	for (uint32_t row = 1; row <= assembly->method_count; row++) {
		if (rt_choose_method(assembly, RT_TOKEN_METHOD | row) == RT_CHOSEN)
			rt_versions_queue(
				batch, (struct rt_method_ref){assembly->id, RT_TOKEN_METHOD | row});
	}
}

static void declare_probes(struct rt_assembly *assembly)
{
	if (rt_lacks_probe_tokens(assembly)) {
		rt_tokens_declare_probes(assembly);
		RT_CALL(rt_runtime, ApplyMetaData, assembly->id);
	}
}

/* The runtime's search for inliners leaves out an assembly that is still loading. */
static void queue_precompiled_code(struct rt_batch *batch, struct rt_assembly *assembly)
{
	struct rt_import *import =
		rt_inliners_may_exist(assembly) ? rt_assembly_metadata(assembly) : NULL;
	for (uint32_t row = import ? rt_metadata_count_methods(import) : 0; row; row--) {
		uint32_t token = RT_TOKEN_METHOD | row;
		if (rt_choose_method(assembly, token) == RT_LEFT_ALONE &&
		    rt_metadata_method(import, token, NULL).has_il)
			rt_versions_queue(batch, (struct rt_method_ref){assembly->id, token});
	}
}

/*
 * .NET 8 hangs or crashes if a method gets a new version while it is being inlined (dotnet/runtime
 * issues 97771 and 95653). Those of an assembly that is still loading need no gate. Hold
 * `switching`. The batch is left as it is if the gate refuses.
 */
static int request_at_gate(struct rt_batch *batch, unsigned seconds)
{
	if (is_shut_down || !batch->count)
		return batch->lacked_memory ? ENOMEM : 0;
	int error = rt_shut_gate_between_loads(seconds);
	if (!error) {
		pthread_mutex_lock(&lock);
		error = rt_versions_request(batch);
		rt_gate_note_request();
		pthread_mutex_unlock(&lock);
	}
	rt_gate_open();
	return error;
}

static int open_session(struct rt_batch *batch, const char *choice)
{
	if (!rt_managed_begin())
		return ESRCH;
	if (is_shut_down)
		return EAGAIN;
	if (!rt_runtime_monitor_only(idle_events | RT_ENABLE_REJIT | RT_ENABLE_STACK_SNAPSHOT))
		return ENOTSUP;
	idle_events |= RT_ENABLE_REJIT;
	is_open = true;
	recording = rt_managed_recording();
	rt_exceptions_renumber();
	rt_patterns_load(choice);
	EACH_ASSEMBLY(assembly)
	queue_assembly(batch, assembly);
	if (!rt_make_assemblies_writable()) {
		close_assemblies();
		return EAGAIN;
	}
	EACH_ASSEMBLY(assembly)
	declare_probes(assembly);
	return 0;
}

int rt_session_open(const char *choice)
{
	struct rt_batch batch = {0};
	pthread_mutex_lock(&switching);
	rt_gate_shut();
	pthread_mutex_lock(&lock);
	int error = open_session(&batch, choice);
	pthread_mutex_unlock(&lock);
	rt_gate_open();
	if (!error) {
		rt_jit_watch();
		rt_pauses_watch(false);
		error = request_at_gate(&batch, RT_MOST_LOAD_SECONDS);
	}
	rt_versions_drop(&batch);
	pthread_mutex_unlock(&switching);
	if (error)
		rt_session_close();
	return error;
}

/* The budget mutes all of a method's instantiations at once. One that was not chosen is off too. */
static bool is_muted(struct rt_traced_method *method)
{
	return !method->is_partly_chosen && rt_instance_tree_has_one_off(&method->instances);
}

/*
 * Not by a revert, as the old code may have a chosen method inlined. It is compiled again from its
 * own IL, and so are its callers, which may then inline it as before.
 */
static void release(struct rt_batch *batch, struct rt_traced_method *method)
{
	const uint32_t token = method->definition.token;
	if (method->instances.levels)
		rt_skip_method(method->assembly, token,
			       "the budget muted it, so its later instantiations have no rows");
	method->assembly->verdicts[token & RT_TOKEN_ROW] = RT_LEFT_ALONE;
	rt_inlining_hint(method);
	rt_versions_queue(batch, method->definition);
}

void rt_session_tend(void)
{
	pthread_mutex_lock(&switching);
	pthread_mutex_lock(&lock);
	if (!due.count && rt_tiers_are_settled()) {
		due = held_back;
		held_back = (struct rt_batch){0};
	}
	for (struct rt_assembly *assembly = rt_assemblies_first(); assembly && !is_shut_down;
	     assembly = assembly->next) {
		for (struct rt_traced_method *method = assembly->traced_methods;
		     method && assembly->method_count; method = method->next) {
			uint32_t row = method->definition.token & RT_TOKEN_ROW;
			if (assembly->verdicts[row] == RT_REWRITTEN && is_muted(method))
				release(&due, method);
		}
	}
	pthread_mutex_unlock(&lock);
	if (rt_clock_ns(CLOCK_MONOTONIC) >= next_try_ns && request_at_gate(&due, 0) != 0)
		next_try_ns = rt_clock_ns(CLOCK_MONOTONIC) + retry_ns;
	pthread_mutex_unlock(&switching);
}

void rt_session_close(void)
{
	if (!is_open)
		return;
	pthread_mutex_lock(&switching);
	if (!is_shut_down) {
		rt_jit_stop_watching();
		rt_pauses_stop_watching();
	}
	pthread_mutex_lock(&lock);
	is_open = false;
	rt_versions_drop(&held_back);
	rt_versions_drop(&due);
	next_try_ns = 0;
	rt_tiers_note_revert();
	if (!is_shut_down) {
		EACH_ASSEMBLY(assembly)
		rt_inlining_hints_withdraw(assembly);
		rt_versions_revert();
		rt_runtime_monitor_only(idle_events);
	}
	close_assemblies();
	pthread_mutex_unlock(&lock);
	pthread_mutex_unlock(&switching);
}

bool rt_session_number_caller(struct rt_method_ref method, uint32_t *number)
{
	pthread_mutex_lock(&lock);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	bool is_chosen = rt_session_is_recorded() &&
			 rt_choose_method(assembly, method.token) != RT_LEFT_ALONE &&
			 rt_number_definition(assembly, method.token, number);
	pthread_mutex_unlock(&lock);
	return is_chosen;
}

bool rt_session_pin_runtime(void)
{
	pthread_mutex_lock(&lock);
	if (is_shut_down) {
		pthread_mutex_unlock(&lock);
		return false;
	}
	rt_runtime_monitor(RT_MONITOR_MODULE_LOADS | RT_ENABLE_STACK_SNAPSHOT);
	return true;
}

void rt_session_unpin_runtime(void)
{
	pthread_mutex_unlock(&lock);
}

void rt_session_shut_down(void)
{
	rt_late_session_cancel();
	is_shut_down = true;
	rt_gate_abandon();
	pthread_mutex_lock(&switching);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	pthread_mutex_unlock(&switching);
}

rt_hresult rt_on_module_loaded(void *self, rt_module_id module, rt_hresult status)
{
	(void)self;
	if (status < 0 || rt_launch_take_module(module))
		return RT_S_OK;
	pthread_mutex_lock(&lock);
	struct rt_assembly *assembly = add_assembly(module);
	if (assembly && rt_session_is_recorded()) {
		struct rt_batch batch = {0};
		queue_assembly(&batch, assembly);
		declare_probes(assembly);
		if (!(assembly->flags & RT_MODULE_COLLECTIBLE))
			queue_precompiled_code(&batch, assembly);
		rt_versions_request(&batch);
	}
	pthread_mutex_unlock(&lock);
	return RT_S_OK;
}

rt_hresult rt_on_module_unloading(void *self, rt_module_id module)
{
	(void)self;
	pthread_mutex_lock(&lock);
	rt_instances_forget_module(module);
	rt_entry_stacks_forget_code();
	struct rt_assembly *assembly = rt_assemblies_remove(module);
	if (assembly) {
		rt_traced_methods_forget(assembly);
		rt_assembly_free(assembly);
	}
	pthread_mutex_unlock(&lock);
	return RT_S_OK;
}

static bool deliver(void *context, struct rt_method_ref method, const struct rt_il_image *image)
{
	(void)method;
	struct rt_function_control *control = context;
	if (RT_CALL(control, SetILFunctionBody, image->size, image->bytes) < 0)
		return false;
	RT_CALL(control, SetILInstrumentedCodeMap, image->map_count, image->map);
	return true;
}

/* A method that is given no IL is compiled from its own. */
rt_hresult rt_on_recompiling(void *self, rt_module_id module, uint32_t token,
			     struct rt_function_control *control)
{
	(void)self;
	pthread_mutex_lock(&lock);
	struct rt_assembly *assembly = rt_assemblies_find(module);
	if (assembly && !(assembly->flags & RT_MODULE_COLLECTIBLE))
		rt_versions_note((struct rt_method_ref){module, token});
	if (rt_session_is_recorded() && rt_choose_method(assembly, token) != RT_LEFT_ALONE)
		rt_instrument(assembly, token, deliver, control);
	pthread_mutex_unlock(&lock);
	return RT_S_OK;
}

void rt_session_renew(rt_function_id function)
{
	struct rt_method_ref method = rt_runtime_method_of(function);
	pthread_mutex_lock(&lock);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	if (assembly && !obstacle_of(assembly) && !(assembly->flags & RT_MODULE_DYNAMIC) &&
	    !is_shut_down) {
		if (is_open) {
			rt_versions_queue(&held_back, method);
		} else {
			rt_versions_note(method);
			rt_versions_revert();
		}
	}
	pthread_mutex_unlock(&lock);
}

/* It comes within a request, and one that is not ours must not wait for the lock. */
rt_hresult rt_on_recompile_error(void *self, rt_module_id module, uint32_t token)
{
	(void)self;
	struct rt_assembly *assembly =
		rt_versions_is_requesting() ? rt_assemblies_find(module) : NULL;
	if (rt_choose_method(assembly, token) != RT_LEFT_ALONE)
		rt_skip_method(assembly, token,
			       "the runtime refused to recompile it, or one of its instantiations");
	return RT_S_OK;
}
