/* Writes text that came from a traced program, so that it stays text wherever it goes. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/*
 * For a terminal. Control characters, marks that reorder text and bytes that are not UTF-8 become
 * \xNN, as do the punctuation marks in `reserved`, which cannot hold '_'.
 */
void rt_write_escaped(FILE *out, const char *text, const char *reserved);

static inline void rt_write_text(FILE *out, const char *text)
{
	rt_write_escaped(out, text, "");
}

/* A JSON string, with its quotes. Each byte that is not UTF-8 becomes U+FFFD. */
void rt_write_json_string(FILE *out, const char *text);

/* A quoted cell, escaped as for a terminal. A ' goes before what a spreadsheet takes for a formula.
 */
void rt_write_csv_string(FILE *out, const char *text);
