/* Writes made-up segments, op by op, with clocks that a test chooses. */
#pragma once

#include "support/files.h"
#include "support/text.h"
#include "trace/trace.h"
#include "trace/write/block_encoder.h"
#include "trace/write/frame_writer.h"

#define RT_MUST(call)                                                       \
	do {                                                                \
		struct rt_error *rt_failure = (call);                       \
		if (rt_failure)                                             \
			cr_assert_fail("%s", rt_error_message(rt_failure)); \
	} while (0)

enum {
	/* The ticks at which a script's process and its threads start. */
	RT_SCRIPT_START = 1000000
};

struct rt_script_block {
	/* The size of its file up to its end. */
	size_t end;
	uint32_t events;
};

#define RT_SCRIPT RT_CLEANUP(rt_script_free) struct rt_script
#define RT_TRACE RT_CLEANUP(rt_trace_close_at) struct rt_trace

/* Zero it, set those of the first group of fields that matter, and begin. */
struct rt_script {
	uint64_t process;
	/* Of functions 1, 2 and so on. Without them, there are `function_count`: f1, f2 and so on.
	 */
	const char *const *names;
	uint32_t function_count;
	double ns_per_tick, probe_ticks, error_ticks;
	/* Unless 0, it is recorded as with --fast. */
	double untimed_probe_ticks;
	/* A block ends after this many ops. */
	size_t block_ops;

	uint32_t segment, thread;
	struct rt_frames frames;
	struct rt_block_builder builder;
	RT_VECTOR(struct rt_open_frame) stack;
	/* For each of those: the thread's untimed events as it appeared, less its earlier ones. */
	rt_numbers untimed;
	RT_VECTOR(struct rt_script_block) blocks;
};

/* The process's PID is 100 times its id, and a thread's TID is that plus the thread's id. */
void rt_script_begin(struct rt_script *script);
void rt_script_next_thread(struct rt_script *script);

static inline uint64_t rt_script_callee(uint32_t function, bool inlined)
{
	return function << RT_CALLEE_SHIFT | (inlined ? RT_CALLEE_INLINED : 0);
}

void rt_script_op(struct rt_script *script, uint32_t op, uint64_t delta, const uint64_t *details,
		  size_t detail_count);

#define RT_SCRIPT_OP(script, op, delta, ...)                             \
	rt_script_op(script, op, delta, (const uint64_t[]){__VA_ARGS__}, \
		     RT_COUNT(((const uint64_t[]){__VA_ARGS__})))

void rt_script_enter(struct rt_script *script, uint64_t delta, uint32_t function);
void rt_script_leave(struct rt_script *script, uint64_t delta);

/* A call with no callees, which starts one tick from now. */
void rt_script_call(struct rt_script *script, uint32_t function, uint64_t ticks);

void rt_script_end_block(struct rt_script *script);

/* These end the block first. */
void rt_script_message(struct rt_script *script, Rt__MessageType type,
		       const ProtobufCMessage *message);
void rt_script_raw_frame(struct rt_script *script, uint16_t type, uint16_t flags, const void *bytes,
			 size_t size);

/* These write the segment into the test's own directory, and return its path. */
const char *rt_script_next_segment(struct rt_script *script);
const char *rt_script_finish(struct rt_script *script);

void rt_script_free(struct rt_script *script);

struct rt_trace *rt_must_open(const char *path);

/* Consumes the error, of which there must be one, and returns its message. */
const char *rt_failure_text(struct rt_error *err);
