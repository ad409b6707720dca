/* Adds texts, modules and functions to a trace that is being loaded, each of them once. */
#pragma once

#include "trace/read/loader.h"

/* The trace's own copy, which ends at the first zero byte. */
RT_MUST_CHECK struct rt_error *rt_define_text(struct rt_trace *trace, ProtobufCBinaryData bytes,
					      const char **text);
RT_MUST_CHECK struct rt_error *rt_define_string(struct rt_trace *trace, const char *string,
						const char **text);
RT_MUST_CHECK struct rt_error *rt_define_texts(struct rt_trace *trace,
					       const ProtobufCBinaryData *list, size_t count,
					       rt_texts *texts);

RT_MUST_CHECK struct rt_error *rt_define_notice(struct rt_loader *loader, const char *notice);

/* Defines module 0 and function 0. */
RT_MUST_CHECK struct rt_error *rt_define_placeholders(struct rt_loader *loader);

/* These pass over an id that an earlier segment has defined. */
RT_MUST_CHECK struct rt_error *rt_define_module(struct rt_loader *loader,
						struct rt_trace_process *process,
						const Rt__Module *message);
RT_MUST_CHECK struct rt_error *rt_define_function(struct rt_loader *loader,
						  struct rt_trace_process *process,
						  const Rt__Function *message);
RT_MUST_CHECK struct rt_error *rt_define_label(struct rt_loader *loader,
					       struct rt_trace_process *process,
					       const Rt__Label *message);
RT_MUST_CHECK struct rt_error *rt_define_frame(struct rt_loader *loader,
					       struct rt_trace_process *process,
					       const Rt__Frame *message);
RT_MUST_CHECK struct rt_error *rt_define_stack(struct rt_trace_process *process,
					       const Rt__Stack *message);

RT_MUST_CHECK struct rt_error *rt_define_skipped(struct rt_loader *loader,
						 const Rt__Skipped *message);
RT_MUST_CHECK struct rt_error *rt_define_muted(struct rt_loader *loader,
					       const struct rt_trace_process *process,
					       const Rt__Muted *message);

/* The caller frees `out` with rt_trace_process_free(), even after a failure. */
RT_MUST_CHECK struct rt_error *rt_define_process(struct rt_trace *trace, const Rt__Process *message,
						 struct rt_trace_process *out);

RT_MUST_CHECK struct rt_error *rt_define_probe_cost(struct rt_trace_process *process,
						    const Rt__ProbeCost *message);

/* Whether a reader takes it for a cost, or for the error of one. */
bool rt_is_probe_cost(double ticks);
