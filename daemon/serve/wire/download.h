/* Copies a stored trace from a daemon that is not trusted. */
#pragma once

#include <stdbool.h>

#include "serve/wire/client.h"

/* Zero it, and set the first group of fields. */
struct rt_download {
	struct rt_client *client;
	const char *id;
	/* Called as bytes arrive. May be NULL. */
	void (*progress)(const struct rt_download *download);
	void *context;

	uint64_t total_bytes, have_bytes;
	/* The part of `have_bytes` that came now, and not from an earlier attempt. */
	uint64_t copied_bytes;
	bool running;
};

/*
 * Makes the directory `path`, whole or not at all. Until then the bytes are in a hidden directory
 * beside it, which does not open as a trace, and from which another attempt goes on. With
 * `replace`, a trace at `path` gives way once the new one is complete.
 */
RT_MUST_CHECK struct rt_error *rt_download(struct rt_download *download, const char *path,
					   bool replace);

/* Removes a directory with all that is in it. */
void rt_remove_tree(const char *path);
