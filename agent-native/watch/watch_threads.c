/* Notes what a program does to its threads, by name or by prctl, and lets it go ahead. */
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>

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
	unsigned long arguments[4];
	va_list list;
	va_start(list, option);
	for (int i = 0; i < 4; i++)
		arguments[i] = va_arg(list, unsigned long);
	va_end(list);

	if (option == PR_SET_TSC && arguments[0] == PR_TSC_SIGSEGV)
		rt_confinement_forbids_clock();
	if (option == PR_SET_SECCOMP)
		rt_confinement_add(arguments[0] == SECCOMP_MODE_STRICT
					   ? NULL
					   : (const struct sock_fprog *)arguments[1],
				   arguments[0] == SECCOMP_MODE_STRICT);
	int result = RT_NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
	if (result == 0 && option == PR_SET_NAME)
		note_name(pthread_self(), (const char *)arguments[0]);
	return result;
}
