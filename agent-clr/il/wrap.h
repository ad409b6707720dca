/* Puts probes at a method's entry and at every way out. Errors are as in body.h. */
#pragma once

#include "agent-clr/il/body.h"

/*
 * Bare IL, without a header. It may branch within itself or to its own end, may not leave the
 * method, and leaves the stack as it found it. The method may not zero its locals, so a snippet
 * reads only those that a snippet has written.
 */
struct rt_il_snippet {
	const uint8_t *code;
	uint32_t size;
	uint16_t max_stack;
};

#define RT_IL_NO_RESULT UINT32_MAX

struct rt_il_probes {
	struct rt_il_snippet on_enter, on_leave, on_exception;
	/* Optional. Runs before on_leave where the method returns, with its result in its local. */
	struct rt_il_snippet on_result;
	/*
	 * Optional. Runs in the first pass and never catches. It pops the exception object, which
	 * its max_stack need not count. An unguarded method does not get it.
	 */
	struct rt_il_snippet filter;
	/*
	 * Optional. Pushes an int32, which its max_stack counts. If that is not 0, a call of
	 * `own_token` just before a `ret` is made after on_leave and outside the try, where the JIT
	 * can still turn it into a jump. `argument_count` includes `this`.
	 */
	struct rt_il_snippet is_deep;
	uint32_t own_token, argument_count;
	/* The method's locals with the added ones, or 0 if there are none at all. */
	uint32_t locals_token;
	/* An added local of the return type, or RT_IL_NO_RESULT for a void method. */
	uint32_t result_local;
};

/*
 * Turns `body` into
 *
 *	on_enter; try { body } fault { on_exception } on_leave; return
 *
 * A `tail.` call or a `jmp` cannot stand in a try. A method that has one gets on_leave before each
 * of them and each `ret`, never runs on_exception, and sets *is_unguarded: the caller must learn
 * of its exceptions in another way.
 *
 * A failure leaves `body` as it was.
 */
const char *rt_il_wrap(struct rt_il_body *body, const struct rt_il_probes *probes,
		       bool *is_unguarded);

/* What rt_il_wrap() will report, for a caller whose snippets depend on it. */
bool rt_il_is_unguarded(const struct rt_il_body *body);
