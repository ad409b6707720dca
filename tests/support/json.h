/* Strict access to JSON: a missing or mistyped field fails the test. See text.h for ownership. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* `text` must be one value, in valid UTF-8, and nothing else. */
json_object *rt_test_json_parse(const char *text);

/* NULL for a JSON null. */
json_object *rt_test_json_field(json_object *object, const char *key);

int64_t rt_test_json_int(json_object *object, const char *key);
double rt_test_json_number(json_object *object, const char *key);
bool rt_test_json_bool(json_object *object, const char *key);
const char *rt_test_json_string(json_object *object, const char *key);

/* These look into the array at `key`. */
size_t rt_test_json_count(json_object *object, const char *key);
json_object *rt_test_json_at(json_object *object, const char *key, size_t index);

/* The one element whose string `field` is `value`. */
json_object *rt_test_json_find(json_object *object, const char *key, const char *field,
			       const char *value);

/* Declares `element`, and runs the statement for each one in the array at `key`. */
#define RT_JSON_EACH(element, object, key)                                                  \
	for (json_object **element##_slot = rt_test_json_elements(object, key), *(element); \
	     ((element) = *element##_slot); element##_slot++)

/* NULL-terminated. */
json_object **rt_test_json_elements(json_object *object, const char *key);
