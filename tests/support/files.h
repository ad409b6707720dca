/* Files for tests. See text.h for ownership. */
#pragma once

#include <stddef.h>

/* This test's own directory: made at first use, and removed when the test ends. */
const char *rt_test_scratch(void);

/* A path within that directory. Nothing is created. */
char *rt_test_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The whole file, with a zero byte after it. `size` may be NULL. */
char *rt_test_read_file(const char *path, size_t *size);

void rt_test_write_file(const char *path, const void *bytes, size_t size);
void rt_test_write_text(const char *path, const char *text);
