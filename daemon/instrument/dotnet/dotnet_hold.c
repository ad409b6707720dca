#include "instrument/dotnet/dotnet_hold.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/syscall.h>

/* On .NET 10, managed code that polls for a suspension calls this, or its local function. */
static bool is_poll(const struct rt_stack_frame *frame)
{
	static const char poll[] = "System.Threading.Thread.PollGC";
	return frame->is_managed && strncmp(frame->name, poll, strlen(poll)) == 0;
}

static bool is_of_system(const struct rt_stack_frame *frame)
{
	return !fnmatch(RT_LIBC_GLOB, frame->module, 0) ||
	       !fnmatch(RT_LOADER_GLOB, frame->module, 0) || !strcmp(frame->module, "[vdso]");
}

/* The system's frames count only where the runtime has called them. */
static size_t count_frames_of_runtime(const rt_stack_frames *frames, const char *runtime)
{
	size_t count = 0;
	for (size_t i = 0; i < frames->count; i++) {
		const struct rt_stack_frame *frame = &frames->items[i];
		if (is_poll(frame) || !strcmp(frame->module, runtime))
			count = i + 1;
		else if (!is_of_system(frame))
			break;
	}
	return count;
}

void rt_dotnet_hide_hold(const struct rt_target *target, struct rt_proc_call before,
			 const struct rt_thread_copy *copy, rt_stack_frames *frames)
{
	const uint64_t *now = copy->registers.values;
	const bool is_in_own_wait = before.stack_pointer == now[RT_STACK_POINTER] &&
				    before.arguments[0] == now[RT_FIRST_ARGUMENT];
	if (is_in_own_wait)
		return;
	/* A single file has the framework's native libraries too, in which no thread is held. */
	if (copy->system_call != SYS_futex &&
	    rt_target_is_executable(target, target->dotnet_runtime))
		return;
	const size_t count =
		count_frames_of_runtime(frames, basename(target->dotnet_runtime->path));
	if (count)
		RT_VECTOR_REMOVE(frames, 0, count);
}
