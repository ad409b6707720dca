/* A file of lines "NAME KEY": the users that a host has enrolled, or the hosts that a user knows.
 */
#pragma once

#include <string.h>

#include "base/vector.h"
#include "serve/wire/tls.h"

struct rt_listed_key {
	char *name;
	struct rt_key key;
	unsigned line;
};

typedef RT_VECTOR(struct rt_listed_key) rt_key_list;

/* A file that is absent is an empty list. */
RT_MUST_CHECK struct rt_error *rt_key_list_read(const char *path, rt_key_list *list);
void rt_key_list_free(rt_key_list *list);

RT_MUST_CHECK struct rt_error *rt_key_list_append(const char *path, const char *name,
						  const struct rt_key *key);

/* A key is written as 64 hexadecimal digits. */
struct rt_key_text {
	char text[2 * RT_KEY_BYTES + 1];
};

struct rt_key_text rt_key_format(const struct rt_key *key);
RT_MUST_CHECK struct rt_error *rt_key_parse(const char *text, struct rt_key *key);

static inline bool rt_key_equal(const struct rt_key *a, const struct rt_key *b)
{
	return memcmp(a->bytes, b->bytes, RT_KEY_BYTES) == 0;
}
