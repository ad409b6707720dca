/* What the JIT did, from a trace's Jit messages. Parts name each other by their places here. */
#pragma once

#include "trace/trace.h"

/* The JIT's reason for a method that has NoInlining, or that it has refused for good before. */
#define RT_JIT_MARKED_REASON "noinline per IL/cached result"

/* One for each name and parameters, in however many processes. */
struct rt_jit_method {
	/* The signature is the name and the parameters. */
	const char *name, *signature;
	/* Its latest version and the latest decision on inlining it, or RT_NONE. */
	uint32_t last_version, last_use;
	/* The reason for which the JIT first refused it for good, or NULL. */
	const char *barred_for;
	/* In some version. That, and not the reason given, is then why it is refused. */
	bool has_probes;
};

struct rt_jit_version {
	uint32_t process, method;
	/* With the method's own type arguments. */
	const char *name;
	/* Its targets and lines have been checked. They refer to `texts`. */
	const Rt__Compilation *stored;
	const char *const *texts;
	uint32_t first_decision, decision_count;
};

/* Equal decisions in one version are one. */
struct rt_jit_decision {
	uint32_t version, inliner, inlinee, times;
	/* Empty if it was inlined. */
	const char *reason;
	/* The one before on this inlinee, or RT_NONE. */
	uint32_t earlier_use;
};

struct rt_jit {
	RT_VECTOR(struct rt_jit_method) methods;
	/* By process, and in order within each. */
	RT_VECTOR(struct rt_jit_version) versions;
	RT_VECTOR(struct rt_jit_decision) decisions;
	uint64_t lost_compilations;
	/* From rt_jit_code_key() to the last version whose code began there. */
	struct rt_map by_address;

	RT_VECTOR(struct rt_jit_message {
		ProtobufCMessage *unpacked;
		rt_texts texts;
	})
	messages;
	/* Numbered as `methods`. */
	struct rt_intern_pool signatures;
};

/* An address takes 48 bits at most, unless the program asks the kernel for more. */
static inline uint64_t rt_jit_code_key(uint32_t process, uint64_t address)
{
	return ((uint64_t)process << 48 ^ address) | 1ULL << 63;
}

/* `jit` starts zeroed, and borrows strings from the trace. Free it after a failure too. */
RT_MUST_CHECK struct rt_error *rt_jit_load(struct rt_trace *trace, struct rt_jit *jit);

void rt_jit_free(struct rt_jit *jit);
