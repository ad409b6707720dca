/* Streams one JSON value of any size or depth. The caller checks the stream for errors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Zero it and set `out`. */
struct rt_json {
	FILE *out;
	/* For one of a stream of values. */
	bool is_one_line;
	size_t depth;
	bool needs_comma;
};

/* `key` is plain ASCII, or NULL for an element of an array and for the outermost value. */

/* `bracket` is one of "{[", or of "}]". */
void rt_json_open(struct rt_json *json, const char *key, char bracket);
void rt_json_close(struct rt_json *json, char bracket);

/* A NULL `text` is written as null. */
void rt_json_string(struct rt_json *json, const char *key, const char *text);
void rt_json_count(struct rt_json *json, const char *key, uint64_t count);
/* Null unless it is known. */
void rt_json_count_if(struct rt_json *json, const char *key, bool is_known, uint64_t count);
/* `number` must be finite. */
void rt_json_number(struct rt_json *json, const char *key, double number, int decimals);
/* `text` is a number, true or false. */
void rt_json_literal(struct rt_json *json, const char *key, const char *text);
void rt_json_bool(struct rt_json *json, const char *key, bool value);
void rt_json_null(struct rt_json *json, const char *key);
