/* Notes what a program does to its threads, by name or by prctl, and lets it go ahead. */
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "agent-native/section.h"
#include "agent-native/threads.h"
#include "agent-native/watch/confinement.h"
#include "agent-native/watch/displaced.h"

static void note_name(pthread_t handle, const char *name)
{
	if (rt_phase() != RT_RECORDING || rt_local.activity != RT_IN_PROGRAM)
		return;
	struct rt_section section;
	rt_section_enter(&section);
	rt_thread_rename(handle, name);
	rt_section_leave(&section);
}

RT_EXPORT int pthread_setname_np(pthread_t handle, const char *name)
{
	int error = RT_NEXT(pthread_setname_np)(handle, name);
	if (!error)
		note_name(handle, name);
	return error;
}

RT_EXPORT int prctl(int option, ...)
{
	long arguments[6] = {option};
	va_list list;
	va_start(list, option);
	for (int i = 1; i < 5; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);

	rt_confinement_note_call(SYS_prctl, arguments);
	int result = RT_NEXT(prctl)(option, arguments[1], arguments[2], arguments[3], arguments[4]);
	if (result == 0 && option == PR_SET_NAME)
		note_name(pthread_self(), (const char *)arguments[1]);
	return result;
}
