#include "collect/overflows.h"

#include <limits.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "collect/pairing/pairing.h"
#include "collect/ring_reader.h"
#include "trace/format.h"

static void tell(const struct rt_process_state *process, uint64_t limit, const char *what,
		 const char *way_out)
{
	const struct rt_ring *ring = &process->ring;
	RT_CLEANUP(rt_free)
	char *program = rt_ring_copy_text(ring, &ring->header->executable, PATH_MAX, NULL);
	process->recording->notice(process->recording->collector,
				   rt_error_new("'%s' passed the limit of %s %s; %s",
						program ? basename(program) : "",
						rt_format_count(limit).text, what, way_out));
}

static const char *unless_shrunk(const struct rt_process_state *process, const char *way_out)
{
	return process->ring.geometry.sites < RT_MAX_SITES
		       ? "raise its limits on memory and file size (ulimit -v, -f), which lowered "
			 "this one"
		       : way_out;
}

void rt_tell_of_depth_limit(const struct rt_process_state *process)
{
	tell(process, RT_MAX_DEPTH - RT_MOST_USUAL_EVENTS,
	     "nested calls, so those have no times, and the next are under [unknown callers]",
	     "record with --skip for the functions that recurse");
}

void rt_tell_of_site_limit(const struct rt_process_state *process)
{
	tell(process, process->ring.geometry.sites - 1,
	     process->ring.header->dotnet == RT_DOTNET_PROFILED
		     ? "hook sites, or that on the names of methods, so later functions' calls are "
		       "lost"
		     : "hook sites, so later functions' calls are lost",
	     unless_shrunk(process, "choose fewer functions, or compile less of it with hooks"));
}

void rt_judge_thread_limit(const struct rt_process_state *process)
{
	const struct rt_ring *ring = &process->ring;
	if (ring->header->lost_without_thread &&
	    ring->header->thread_high_water >= ring->geometry.threads)
		tell(process, ring->geometry.threads,
		     "threads at once, so later threads' calls are lost",
		     unless_shrunk(process, "run fewer at once"));
}
