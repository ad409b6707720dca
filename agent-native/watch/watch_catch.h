/* Notes where a C++ exception is caught, as most hooks do not run in the frames that it leaves. */
#pragma once

#define RT_BEGIN_CATCH "__cxa_begin_catch"

/* For an agent that was loaded late: the program's own RT_BEGIN_CATCH, which must stay loaded. */
void rt_catch_set_global_runtime(void *function);
