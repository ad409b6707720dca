/* A user's own key, and the keys of the hosts that they know, in ~/.config/ringtrace. */
#pragma once

#include <limits.h>

#include "serve/wire/key_list.h"

struct rt_keyring {
	char key_path[PATH_MAX], hosts_path[PATH_MAX];
	rt_key_list hosts;
};

/* `keyring` is zeroed. With `create`, its directory is made. */
RT_MUST_CHECK struct rt_error *rt_keyring_open(struct rt_keyring *keyring, bool create);
void rt_keyring_close(struct rt_keyring *keyring);

/* The key that is pinned for HOST:PORT, or NULL. */
const struct rt_listed_key *rt_keyring_find(const struct rt_keyring *keyring, const char *host);
