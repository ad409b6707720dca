/* The keys that may call over the network, and the user that each stands for. */
#pragma once

#include "base/vector.h"
#include "serve/access.h"
#include "serve/config.h"
#include "serve/wire/stream.h"

struct rt_enrolled_key {
	struct rt_key key;
	struct rt_caller caller;
	unsigned line;
};

typedef RT_VECTOR(struct rt_enrolled_key) rt_enrolled_keys;

/* Replaces `keys`, unless it fails. A key whose user is gone is logged and left out. */
RT_MUST_CHECK struct rt_error *rt_enrolled_read(const struct rt_config *config,
						rt_enrolled_keys *keys);

/* NULL if the key is not enrolled. */
const struct rt_enrolled_key *rt_enrolled_find(const rt_enrolled_keys *keys,
					       const struct rt_key *key);

/* The host's own key, which is in the store. */
RT_MUST_CHECK struct rt_error *rt_host_identity_open(const struct rt_config *config, bool create,
						     struct rt_identity *out);

/* Adds `key` to the list, if `host_key`, which its holder has pinned, is this host's. */
RT_MUST_CHECK struct rt_error *rt_enrol(const struct rt_config *config, const char *user,
					const char *key, const char *host_key);
