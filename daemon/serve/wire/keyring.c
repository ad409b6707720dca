#include "serve/wire/keyring.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct rt_error *rt_keyring_open(struct rt_keyring *keyring, bool create)
{
	const char *config = getenv("XDG_CONFIG_HOME");
	const char *base = config && *config ? config : getenv("HOME");
	if (!base)
		return rt_error_new("there is no place for your keys; set HOME or XDG_CONFIG_HOME");
	char directory[PATH_MAX - sizeof("/hosts")];
	if ((size_t)snprintf(directory, sizeof(directory), "%s%s/ringtrace", base,
			     base == config ? "" : "/.config") >= sizeof(directory))
		return rt_error_system(ENAMETOOLONG, "cannot keep keys under %s", base);
	snprintf(keyring->key_path, PATH_MAX, "%s/key", directory);
	snprintf(keyring->hosts_path, PATH_MAX, "%s/hosts", directory);
	if (create) {
		char *slash = strrchr(directory, '/');
		*slash = '\0';
		mkdir(directory, 0700);
		*slash = '/';
		if (mkdir(directory, 0700) < 0 && errno != EEXIST)
			return rt_error_system(errno, "cannot create %s", directory);
	}
	return rt_key_list_read(keyring->hosts_path, &keyring->hosts);
}

void rt_keyring_close(struct rt_keyring *keyring)
{
	rt_key_list_free(&keyring->hosts);
}

const struct rt_listed_key *rt_keyring_find(const struct rt_keyring *keyring, const char *host)
{
	RT_VECTOR_EACH (known, &keyring->hosts) {
		if (strcasecmp(known->name, host) == 0)
			return known;
	}
	return NULL;
}
