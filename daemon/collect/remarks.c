#include "collect/remarks.h"

#include <limits.h>
#include <sys/param.h>

#include "collect/overflows.h"
#include "collect/ring_reader.h"
#include "proto/clock.h"

static struct rt_error *act_on(struct rt_process_state *process, uint32_t kind, const char *subject,
			       const char *detail)
{
	struct rt_recording_state *recording = process->recording;
	switch (kind) {
	case RT_REMARK_NOTICE:
		recording->notice(recording->collector, rt_error_new("%s", subject));
		return NULL;
	case RT_REMARK_MODULE_SEEN:
		rt_chooser_see_module(recording->chooser, subject);
		return NULL;
	case RT_REMARK_FUNCTION_SEEN:
		/* A trigger's method may never be called, and its pattern still be right. */
		if (rt_chooser_wants(recording->chooser, subject))
			rt_chooser_trigger(recording->chooser, subject);
		return NULL;
	case RT_REMARK_NOT_PATCHED:
		recording->unprofiled++;
		recording->notice(recording->collector,
				  rt_error_new("'%s' is not patched: %s", subject, detail));
		return NULL;
	case RT_REMARK_SKIPPED:
		break;
	default:
		return NULL;
	}
	rt_chooser_wants(recording->chooser, subject);
	Rt__Skipped skipped = RT__SKIPPED__INIT;
	skipped.name = rt_text_field(subject);
	skipped.reason = rt_text_field(detail);
	return rt_segment_writer_define(process->writer, RT__MESSAGE_TYPE__MESSAGE_SKIPPED,
					&skipped.base);
}

struct rt_error *rt_remarks_read(struct rt_process_state *process, uint32_t *read)
{
	const struct rt_ring *ring = &process->ring;
	rt_judge_thread_limit(process);
	/* Acquire: the count is stored after the remark. */
	uint32_t count = atomic_load_explicit(&ring->header->remark_count, memory_order_acquire);
	for (; *read < MIN(count, ring->geometry.sites); ++*read) {
		struct rt_ring_remark remark =
			*(volatile struct rt_ring_remark *)&ring->remarks[*read];
		if (remark.kind == RT_REMARK_PATCHED) {
			RT_TRY(rt_patched_add(&process->sites, remark.text,
					      rt_ticks(process->cycle_counter)));
			continue;
		}
		const char *detail;
		RT_CLEANUP(rt_free) char *subject = rt_ring_copy_texts(ring, &remark.text, &detail);
		RT_TRY(subject ? act_on(process, remark.kind, subject, detail)
			       : rt_error_no_memory());
	}
	return NULL;
}

static const char *const reasons[] = {
#if RT_HAS_CLR_AGENT
	[RT_DOTNET_LOADED] =
		"the runtime did not load ringtrace's profiler; check that runtimeconfig.json does "
		"not switch diagnostics off, and that the CORECLR_ variables reach the program",
#else
	[RT_DOTNET_LOADED] = "ringtrace traces .NET on x86-64 only",
#endif
	[RT_DOTNET_OTHER_PROFILER] = "another profiler is in the runtime's one slot; unset "
				     "CORECLR_PROFILER and CORECLR_ENABLE_PROFILING",
	[RT_DOTNET_DIAGNOSTICS_OFF] =
		"diagnostics are switched off; unset DOTNET_EnableDiagnostics and "
		"DOTNET_EnableDiagnostics_Profiler, or set them to 1",
	[RT_DOTNET_NATIVE_AOT] = "it was compiled with NativeAOT, which takes no profiler; trace a "
				 "build without PublishAot",
};

void rt_remarks_judge_dotnet(struct rt_process_state *process)
{
	struct rt_recording_state *recording = process->recording;
	uint32_t dotnet = process->ring.header->dotnet;
	recording->profiled += dotnet == RT_DOTNET_PROFILED;
	if (dotnet >= RT_COUNT(reasons) || !reasons[dotnet])
		return;
	recording->unprofiled++;
	RT_CLEANUP(rt_free)
	char *program = rt_ring_copy_text(&process->ring, &process->ring.header->executable,
					  PATH_MAX, NULL);
	recording->notice(recording->collector,
			  rt_error_new("the .NET methods of '%s' are not traced: %s",
				       program ? basename(program) : "", reasons[dotnet]));
}

void rt_remarks_judge_hooks(struct rt_process_state *process)
{
	struct rt_recording_state *recording = process->recording;
	const char *fault = NULL;
	if (process->ring.header->has_mcount && !process->sites.patched.count)
		fault = "code that was compiled with -pg is not traced, as that has no hook for a "
			"return";
	else if (process->penter_has_unwound && !process->sites.has_seen_pexit &&
		 !process->sites.patched.count)
		fault = "the times are not true, as the program calls _penter and has no hook for "
			"a return";
	if (!fault)
		return;
	recording->unprofiled++;
	recording->notice(recording->collector,
			  rt_error_new("%s; compile it with $(ringtrace cflags) in place of its "
				       "own flags for hooks",
				       fault));
}
