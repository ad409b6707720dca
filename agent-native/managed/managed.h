/*
 * The ring writer, as the CLR agent sees it. That agent links this library, so that a thread has
 * one ring. Any thread may call these. All but the quick probes may wait, so the runtime must be
 * free to collect garbage meanwhile.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "proto/ring.h"

#define RT_MANAGED_API __attribute__((visibility("default")))

/* Tells the collector that the profiler has arrived. False if this process is not recorded. */
RT_MANAGED_API bool rt_managed_begin(void);

/*
 * Call these as the runtime starts: the first before it measures the stack of the calling thread,
 * and the second after, but before any of the program runs. `runtime_code` is any of its functions.
 */
RT_MANAGED_API void rt_managed_enlarge_stacks(void *runtime_code);
RT_MANAGED_API void rt_managed_restore_stack_limit(void);

struct rt_managed_module {
	/* Only a name, with no slash at its start, if it was loaded from memory. */
	const char *path;
	/* Optional for such a one: what its file would hold. */
	const uint8_t *image;
	size_t image_size;
	uint8_t mvid[16];
	bool is_applications;
};

/*
 * Defines an assembly, and sends the collector its file and the PDB beside it. If there is no file
 * at `path`, the assembly is sought in the executable's bundle. Gives 0 if the table is full.
 */
RT_MANAGED_API uint32_t rt_managed_define_module(const struct rt_managed_module *assembly);

/*
 * Names the latest recording, by the first of its methods' numbers. No other recording has these,
 * and a probe with a number from an earlier one does nothing.
 */
RT_MANAGED_API uint32_t rt_managed_recording(void);

/*
 * Defines a method, or one instantiation of it, and gives the number that its probes take. If the
 * table is full that is rt_managed_recording(), whose events are counted as lost.
 */
RT_MANAGED_API uint32_t rt_managed_define_method(uint32_t module, uint32_t token, const char *name,
						 const char *signature);

/* Whether the method's probes record nothing, as the collector does not want its calls. */
RT_MANAGED_API bool rt_managed_is_off(uint32_t method);

/* Defines the name of an exception's type. 0 stands for one that is not known. */
RT_MANAGED_API uint32_t rt_managed_define_exception(const char *name);

/* Once in each recording, before the next. */
RT_MANAGED_API void rt_managed_expect_peeks(void);

/* Reads memory that may not be there. False if it is not, or a seccomp filter may forbid asking. */
RT_MANAGED_API bool rt_managed_peek(uintptr_t address, void *out, size_t size);

/* See rt_remark_kind. */
RT_MANAGED_API void rt_managed_remark(enum rt_remark_kind kind, const char *subject,
				      const char *detail);

/* False also while the collector has yet to begin draining. */
RT_MANAGED_API bool rt_managed_has_ended(void);

/* Adds the parts to the journal as one entry. One for which there is no room is counted. */
RT_MANAGED_API void rt_managed_journal(const struct iovec *parts, size_t count);

/* Counts an entry that could not be made. */
RT_MANAGED_API void rt_managed_journal_lose(void);

/*
 * The quick probes never wait and make no system call. They give 0 when they are done; else they
 * have recorded nothing, and the slow probe must be called.
 */
RT_MANAGED_API int rt_managed_enter(uint32_t method);
RT_MANAGED_API int rt_managed_leave(uint32_t method);

RT_MANAGED_API void rt_managed_enter_slowly(uint32_t method);
RT_MANAGED_API void rt_managed_leave_slowly(uint32_t method);
RT_MANAGED_API void rt_managed_leave_by_exception(uint32_t method, uint32_t exception);

/*
 * In an attached recording, a thread starts under the calls that were under way. Give them on that
 * thread, just before its first slow enter; else it starts under unknown callers.
 */
RT_MANAGED_API bool rt_managed_lacks_callers(void);

struct rt_managed_frame {
	/* From rt_managed_define_method(). */
	uint32_t method;
	/* At its call of the next frame in. It gets no leave, and ends when code runs above this.
	 */
	uintptr_t stack_pointer;
};

/* All the chosen frames, innermost first, and without the method that is being entered. */
RT_MANAGED_API void rt_managed_give_callers(const struct rt_managed_frame *frames, size_t count);

/*
 * Such a frame shows that it has returned only by what becomes of its return address. Once that is
 * overwritten, this thread's quick enters fail until another is watched. NULL watches none.
 */
RT_MANAGED_API void rt_managed_watch_caller(const uintptr_t *return_slot);

/* The watched slot if it has changed, with what it held; else NULL. */
RT_MANAGED_API const uintptr_t *rt_managed_doubted_caller(uintptr_t *return_address);

/* Ends the given frames whose stack pointer is at most this. */
RT_MANAGED_API void rt_managed_end_callers(uintptr_t stack_pointer);

/* From now on the method's entries want their stacks: see rt_managed_enter_with_stack(). */
RT_MANAGED_API void rt_managed_want_stacks(uint32_t method);

/* The time for an rt_managed_stack if the method's entries want one; else 0. */
RT_MANAGED_API uint64_t rt_managed_begin_stack(uint32_t method);

/* Defines where a caller stands. It holds for this recording. Gives 0 if the table is full. */
RT_MANAGED_API uint32_t rt_managed_define_place(uint32_t module, uint32_t token, uint32_t il_offset,
						const char *name);

/* A managed frame with its place, or the registers at which a run of native frames begins. */
struct rt_managed_caller {
	bool is_managed;
	uint32_t place;
	uintptr_t code, stack_pointer, frame_pointer;
};

struct rt_managed_stack {
	uint64_t began;
	/* Of the method that is being entered; or an address below that. */
	uintptr_t frame_end;
	/* Innermost first. None if they are not known. */
	struct rt_managed_caller *callers;
	size_t count;
};

/* In place of rt_managed_enter_slowly(). */
RT_MANAGED_API void rt_managed_enter_with_stack(uint32_t method,
						const struct rt_managed_stack *stack);
