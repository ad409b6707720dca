/* Compiles programs for tests, once for all tests and build directories. */
#pragma once

/*
 * Runs the compiler `command` with "-o" added, unless it has run on the same input before. Returns
 * the path of the output, whose last part is `name`. It is shared, so a test changes only a copy.
 *
 * The input is the words of the command, the content of each file that a word ends with, and the
 * libraries in each -L folder. `headers` lists further files on which the output depends, and may
 * be NULL.
 */
const char *rt_test_compile(const char *name, const char *const *command,
			    const char *const *headers);
