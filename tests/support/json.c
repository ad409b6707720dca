#include "support/json.h"

#include <stdlib.h>

#include "support/text.h"

enum {
	MAX_NESTING = 4096
};

json_object *rt_test_json_parse(const char *text)
{
	json_tokener *tokener = json_tokener_new_ex(MAX_NESTING);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	json_object *value = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
	enum json_tokener_error error = json_tokener_get_error(tokener);
	json_tokener_free(tokener);
	cr_assert(value, "not JSON (%s):\n%.2000s", json_tokener_error_desc(error), text);
	return rt_test_keep(value);
}

json_object *rt_test_json_field(json_object *object, const char *key)
{
	json_object *value = NULL;
	/* Not cr_assert: each one that passes costs a message to the runner. */
	if (!json_object_object_get_ex(object, key, &value))
		cr_assert_fail("no \"%s\" in %.2000s", key, json_object_to_json_string(object));
	return value;
}

static json_object *typed_field(json_object *object, const char *key, json_type type)
{
	json_object *value = rt_test_json_field(object, key);
	bool whole_number = type == json_type_double && json_object_is_type(value, json_type_int);
	if (!json_object_is_type(value, type) && !whole_number)
		cr_assert_fail("\"%s\" is no %s in %.2000s", key, json_type_to_name(type),
			       json_object_to_json_string(object));
	return value;
}

int64_t rt_test_json_int(json_object *object, const char *key)
{
	return json_object_get_int64(typed_field(object, key, json_type_int));
}

double rt_test_json_number(json_object *object, const char *key)
{
	return json_object_get_double(typed_field(object, key, json_type_double));
}

bool rt_test_json_bool(json_object *object, const char *key)
{
	return json_object_get_boolean(typed_field(object, key, json_type_boolean));
}

const char *rt_test_json_string(json_object *object, const char *key)
{
	return json_object_get_string(typed_field(object, key, json_type_string));
}

size_t rt_test_json_count(json_object *object, const char *key)
{
	return json_object_array_length(typed_field(object, key, json_type_array));
}

json_object *rt_test_json_at(json_object *object, const char *key, size_t index)
{
	if (index >= rt_test_json_count(object, key))
		cr_assert_fail("no %s[%zu] in %.2000s", key, index,
			       json_object_to_json_string(object));
	return json_object_array_get_idx(rt_test_json_field(object, key), index);
}

json_object **rt_test_json_elements(json_object *object, const char *key)
{
	size_t count = rt_test_json_count(object, key);
	json_object **elements = rt_test_keep(calloc(count + 1, sizeof(json_object *)));
	for (size_t i = 0; i < count; i++)
		elements[i] = rt_test_json_at(object, key, i);
	return elements;
}

json_object *rt_test_json_find(json_object *object, const char *key, const char *field,
			       const char *value)
{
	json_object *found = NULL;
	int matches = 0;
	RT_JSON_EACH (element, object, key) {
		const char *text = json_object_get_string(rt_test_json_field(element, field));
		if (text && !strcmp(text, value)) {
			found = element;
			matches++;
		}
	}
	if (matches != 1)
		cr_assert_fail("%d of \"%s\" have the %s \"%s\" in %.4000s", matches, key, field,
			       value, json_object_to_json_string(object));
	return found;
}
