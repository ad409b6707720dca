/* The daemon's settings. Every key is a row of the table in config.c. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

enum {
	RT_CONFIG_TEXT_BYTES = 4096
};

/* Bytes, or a share of the store's file system, or with both the lesser. */
struct rt_space {
	uint64_t bytes;
	unsigned percent;
};

/* It owns nothing. A reload changes it in place, so read a value when it is needed. */
struct rt_config {
	char socket[RT_CONFIG_TEXT_BYTES], store[RT_CONFIG_TEXT_BYTES];
	/* Empty for no TCP. */
	char listen[RT_CONFIG_TEXT_BYTES];
	char keys[RT_CONFIG_TEXT_BYTES];
	/* (gid_t)-1 for none. */
	gid_t admin_group;

	struct rt_space quota, keep_free;
	/* 0 for no limit. */
	uint64_t max_age_ns;
	/* The size of a grant. */
	uint64_t segment_bytes;

	/* Each for one user. */
	uint64_t max_connections, max_recordings, max_processes, max_mapped_bytes;
	uint64_t client_timeout_ns;
	/* How long a collector goes on without a daemon. */
	uint64_t grace_ns;
};

/* Writes a config file that has every key, commented out, with its meaning and its default. */
void rt_config_describe(FILE *out);

#define RT_DEFAULT_CONFIG "/etc/ringtrace/ringtraced.conf"

/* What the command line says. Each may be NULL. */
struct rt_config_source {
	const char *file, *socket, *store, *listen;
};

/*
 * Reads the file, lets the command line override it, and fills in `keys`. The default file is read
 * if it exists, unless another file or a store was named.
 */
RT_MUST_CHECK struct rt_error *rt_config_load(const struct rt_config_source *source,
					      struct rt_config *out);
