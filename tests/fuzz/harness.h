/* What the fuzz targets share. The first byte of an input chooses one of the target's parsers. */
#pragma once

#include "base/error.h"
#include "symbols/clr/bytes.h"
#include "symbols/debug_opener.h"

enum {
	/* Above any that Linux gives. */
	RT_FUZZ_PID = 5000000
};

struct rt_fuzz_parser {
	char letter;
	void (*run)(struct rt_bytes input);
};

/* Each target defines it, and ends it with a zeroed row. */
extern const struct rt_fuzz_parser rt_fuzz_parsers[];

_Noreturn void rt_fuzz_fail(const char *file, int line, const char *what);

#define RT_REQUIRE(condition) ((condition) ? (void)0 : rt_fuzz_fail(__FILE__, __LINE__, #condition))

/* For a step that no input may make fail. */
#define RT_REQUIRE_OK(call)                                                           \
	do {                                                                          \
		struct rt_error *rt_fault = (call);                                   \
		if (rt_fault)                                                         \
			rt_fuzz_fail(__FILE__, __LINE__, rt_error_message(rt_fault)); \
	} while (0)

/* Consumes `err`, which may be NULL. A refusal must give a cause other than a lack of memory. */
bool rt_fuzz_refused(struct rt_error *err);

/* Takes `size` bytes, or all that are left if those are fewer. */
struct rt_bytes rt_fuzz_take(struct rt_bytes *input, size_t size);

/* The same, after a size of two bytes. */
struct rt_bytes rt_fuzz_take_sized(struct rt_bytes *input);

/* A copy to free(), of the exact size, so that the sanitizer sees a read past its end. */
void *rt_fuzz_copy(struct rt_bytes bytes);

/* A file in memory, for the caller to close. */
int rt_fuzz_file(struct rt_bytes bytes);

/* Reads all of it, so that the sanitizer sees a pointer that is wrong. */
void rt_fuzz_read_text(const char *text);

/* It opens nothing, so that no input can name a file of this machine. */
extern const struct rt_debug_opener rt_fuzz_no_debug_files;
