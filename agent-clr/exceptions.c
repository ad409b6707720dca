#include "agent-clr/exceptions.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "agent-clr/callers.h"
#include "agent-clr/instances.h"
#include "agent-clr/runtime.h"
#include "agent-native/managed/managed.h"

enum {
	/* Exceptions that are in flight at once. More than this overwrite the oldest. */
	MAX_IN_FLIGHT = 16,
	FIRST_CALL_ROOM = 64,
};

struct open_call {
	const struct rt_method_ref *definition;
	uint32_t method;
};

struct in_flight {
	rt_class_id type;
	bool is_in_filter, is_in_finally;
	/* The unwinder is at the call with this depth, which ends unless it catches. 0 if none. */
	size_t unwinding;
};

struct thread {
	size_t call_count, call_room, exception_count;
	struct in_flight exceptions[MAX_IN_FLIGHT];
	struct open_call calls[];
};

/* Other kinds of thread-local storage may allocate, which a quick probe must not. */
static __thread struct thread *self_thread __attribute__((tls_model("initial-exec")));
static pthread_key_t thread_key;

static uint32_t define_exception(struct rt_instance_tree *tree, struct rt_type_list types,
				 rt_class_id last)
{
	(void)tree;
	(void)last;
	return types.names[0] ? rt_managed_define_exception(types.names[0]) : 0;
}

static struct rt_instance_tree thrown_types = {.levels = 1, .define = define_exception};

void rt_exceptions_renumber(void)
{
	rt_instance_tree_renumber(&thrown_types);
}

uint32_t rt_exception_number(rt_class_id type)
{
	return type ? rt_instance_add(&thrown_types.root, type)->number : 0;
}

void rt_leave_by_exception(uint32_t method, rt_class_id type)
{
	rt_managed_leave_by_exception(method, rt_exception_number(type));
}

static bool has_room(const struct thread *thread)
{
	return thread && thread->call_count < thread->call_room;
}

/* Gives this thread's state with room for one more call, or NULL. */
static struct thread *prepare_thread(void)
{
	struct thread *old = self_thread;
	if (has_room(old))
		return old;
	size_t room = old ? 2 * old->call_room : FIRST_CALL_ROOM;
	int saved_errno = errno;
	struct thread *thread = realloc(old, sizeof(*thread) + room * sizeof(*thread->calls));
	if (thread) {
		if (!self_thread)
			*thread = (struct thread){0};
		thread->call_room = room;
		self_thread = thread;
		pthread_setspecific(thread_key, thread);
	}
	errno = saved_errno;
	return thread;
}

static void free_thread(void *thread)
{
	self_thread = NULL;
	free(thread);
}

static void create_key(void)
{
	pthread_key_create(&thread_key, free_thread);
}

void rt_exceptions_watch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, create_key);
	rt_runtime_monitor(RT_MONITOR_EXCEPTIONS);
}

intptr_t rt_unguarded_enter(uint32_t method, const struct rt_method_ref *definition)
{
	struct thread *thread = self_thread;
	if (!has_room(thread) || rt_managed_enter(method))
		return 1;
	thread->calls[thread->call_count++] = (struct open_call){definition, method};
	return 0;
}

void rt_unguarded_enter_slowly(uint32_t method, const struct rt_method_ref *definition)
{
	struct thread *thread = prepare_thread();
	if (thread)
		thread->calls[thread->call_count++] = (struct open_call){definition, method};
	rt_enter_slowly(method, definition);
}

/* Calls above it were ended by an exception that the runtime itself caught. */
static void forget_call(const struct rt_method_ref *definition)
{
	struct thread *thread = self_thread;
	while (thread && thread->call_count) {
		if (thread->calls[--thread->call_count].definition == definition)
			break;
	}
}

intptr_t rt_unguarded_leave(uint32_t method, const struct rt_method_ref *definition)
{
	if (rt_managed_leave(method))
		return 1;
	forget_call(definition);
	return 0;
}

void rt_unguarded_leave_slowly(uint32_t method, const struct rt_method_ref *definition)
{
	rt_managed_leave_slowly(method);
	forget_call(definition);
}

static struct in_flight *newest_exception(void)
{
	struct thread *thread = self_thread;
	if (!thread || !thread->exception_count)
		return NULL;
	return &thread->exceptions[(thread->exception_count - 1) % MAX_IN_FLIGHT];
}

static void end_unwound_call(struct in_flight *exception)
{
	struct thread *thread = self_thread;
	if (exception->unwinding && exception->unwinding == thread->call_count)
		rt_leave_by_exception(thread->calls[--thread->call_count].method, exception->type);
	exception->unwinding = 0;
}

rt_hresult rt_on_exception_thrown(void *self, rt_object_id exception)
{
	(void)self;
	struct in_flight thrown = {0};
	RT_CALL(rt_runtime, GetClassFromObject, exception, &thrown.type);

	/* .NET 10 does not report leaving the last function before its own code, which rethrows. */
	struct in_flight *last = newest_exception();
	if (last && last->unwinding && !last->is_in_finally) {
		end_unwound_call(last);
		self_thread->exception_count--;
	}
	struct thread *thread = prepare_thread();
	if (thread)
		thread->exceptions[thread->exception_count++ % MAX_IN_FLIGHT] = thrown;
	return RT_S_OK;
}

rt_hresult rt_on_filter_enter(void *self)
{
	(void)self;
	struct in_flight *exception = newest_exception();
	if (exception)
		exception->is_in_filter = true;
	return RT_S_OK;
}

/* An exception that escapes from a filter is dropped, with no catcher. */
rt_hresult rt_on_filter_leave(void *self)
{
	(void)self;
	struct in_flight *exception;
	while ((exception = newest_exception()) && !exception->is_in_filter)
		self_thread->exception_count--;
	if (exception)
		exception->is_in_filter = false;
	return RT_S_OK;
}

rt_hresult rt_on_unwind_enter(void *self, rt_function_id function)
{
	(void)self;
	struct in_flight *exception = newest_exception();
	struct thread *thread = self_thread;
	if (!exception || !thread->call_count)
		return RT_S_OK;
	const struct rt_method_ref *innermost = thread->calls[thread->call_count - 1].definition;
	struct rt_method_ref unwound = rt_runtime_method_of(function);
	bool is_innermost =
		unwound.module == innermost->module && unwound.token == innermost->token;
	exception->unwinding = is_innermost ? thread->call_count : 0;
	return RT_S_OK;
}

/* It does not come for the function that catches. */
rt_hresult rt_on_unwind_leave(void *self)
{
	(void)self;
	struct in_flight *exception = newest_exception();
	if (exception)
		end_unwound_call(exception);
	return RT_S_OK;
}

static rt_hresult note_finally(bool is_running)
{
	struct in_flight *exception = newest_exception();
	if (exception)
		exception->is_in_finally = is_running;
	return RT_S_OK;
}

rt_hresult rt_on_finally_enter(void *self)
{
	(void)self;
	return note_finally(true);
}

rt_hresult rt_on_finally_leave(void *self)
{
	(void)self;
	return note_finally(false);
}

rt_hresult rt_on_catcher_enter(void *self)
{
	(void)self;
	if (newest_exception())
		self_thread->exception_count--;
	return RT_S_OK;
}
