/* For every processor but x86-64, which has arch/x86_64_cyg.S. */
#include "agent-native/hooks_cyg.h"

#include "agent-native/writer.h"

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

void __cyg_profile_func_enter(void *function, void *call_site)
{
	(void)call_site;
	if (RT_LIKELY(rt_try_record_hook(RT_SITE_CYG_ENTER, (uintptr_t)function, RETURN_ADDRESS,
					 RT_CALLERS_STACK)))
		return;
	rt_record_hook(RT_SITE_CYG_ENTER, (uintptr_t)function, RETURN_ADDRESS, RT_CALLERS_STACK,
		       RT_CALLERS_FRAME);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
	/*
	 * If the function jumped here its frame is gone, and the position would be that of a leave
	 * of its caller. Step back inside the frame.
	 */
	uintptr_t stack =
		RT_CALLERS_STACK - (RETURN_ADDRESS == (uintptr_t)call_site) * sizeof(void *);
	if (RT_UNLIKELY(!rt_try_record_hook(RT_SITE_CYG_LEAVE, (uintptr_t)function, 0, stack)))
		rt_record_hook(RT_SITE_CYG_LEAVE, (uintptr_t)function, RETURN_ADDRESS, stack,
			       RT_CALLERS_FRAME);
}
