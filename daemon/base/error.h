/*
 * Errors are objects that carry a message. A function that can fail returns one, or NULL for
 * success; each caller adds its context, and only a `main` prints it.
 */
#pragma once

struct rt_error;

#define RT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define RT_MUST_CHECK __attribute__((warn_unused_result))
#define RT_NEW_ERROR __attribute__((returns_nonnull, cold)) RT_MUST_CHECK

RT_NEW_ERROR RT_PRINTF(1) struct rt_error *rt_error_new(const char *format, ...);

/* The message, then ": " and the text of the errno value `code`. */
RT_NEW_ERROR RT_PRINTF(2) struct rt_error *rt_error_system(int code, const char *format, ...);

/* Carries the errno value `code` for the caller to test, and leaves it out of the message. */
RT_NEW_ERROR RT_PRINTF(2) struct rt_error *rt_error_coded(int code, const char *format, ...);

/* Allocates nothing. */
RT_NEW_ERROR struct rt_error *rt_error_no_memory(void);

/* Consumes `cause`, and puts the context before its message. */
RT_NEW_ERROR RT_PRINTF(2) struct rt_error *rt_error_wrap(struct rt_error *cause, const char *format,
							 ...);

/* Consumes `cause`, and puts the way out after its message. */
RT_NEW_ERROR RT_PRINTF(2) struct rt_error *rt_error_advise(struct rt_error *cause,
							   const char *format, ...);

/* May hold text from a traced program: escape it before it reaches a terminal. */
const char *rt_error_message(const struct rt_error *err);

/* The errno value at the root of the error, or 0. */
int rt_error_code(const struct rt_error *err);

/* Accepts NULL. */
void rt_error_free(struct rt_error *err);

/* Returns the error of `call`, if it has one, from the enclosing function. */
#define RT_TRY(call)                                     \
	do {                                             \
		struct rt_error *rt_try_error = (call);  \
		if (__builtin_expect(!!rt_try_error, 0)) \
			return rt_try_error;             \
	} while (0)
