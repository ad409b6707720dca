/*
 * Strings for tests. Every test runs in a process of its own, so whatever a helper in this folder
 * returns lives until the test ends and is never freed by the caller. A helper that cannot do its
 * job fails the test.
 */
#pragma once

#include <criterion/criterion.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

/* Takes over memory from malloc. */
void *rt_test_keep(void *memory);

char *rt_test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *rt_test_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* A NULL-terminated list of strings, as for a command. */
#define RT_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A copy of both lists as one. Either may be NULL. */
const char *const *rt_test_join(const char *const *first, const char *const *second);

/* The lines of `text` that are not empty, in byte order. */
const char *rt_test_sort_lines(const char *text);

/* Criterion hangs on a message of a megabyte, so each text is cut. */
#define RT_EXPECT_CONTAINS(text, part)                                                            \
	do {                                                                                      \
		const char *rt_text = (text), *rt_part = (part);                                  \
		cr_expect(strstr(rt_text, rt_part), "no \"%s\" in:\n%.50000s", rt_part, rt_text); \
	} while (0)

#define RT_EXPECT_TEXT(actual, expected)                                                          \
	do {                                                                                      \
		const char *rt_actual = (actual), *rt_expected = (expected);                      \
		cr_expect(!strcmp(rt_actual, rt_expected), "expected:\n%.50000s\ngot:\n%.50000s", \
			  rt_expected, rt_actual);                                                \
	} while (0)
