/*
 * The files of traced modules, each opened once however many processes run it. Agents send them as
 * descriptors, so they can be read after they are deleted or replaced. Any thread may call these.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "proto/values.h"
#include "symbols/image.h"

typedef RT_VECTOR(struct rt_chosen_range) rt_chosen_ranges;

struct rt_module_file {
	char *path;
	/* For a file that is not ELF, or may be a bundle; -1 if it could not be had. */
	int fd;
	/* NULL if the file could not be had, or is not ELF. Hold `lock` to use it. */
	struct rt_image *image;
	pthread_mutex_t lock;
	/* A second, for debug information, so that reading it holds up no events. */
	struct rt_image *source_image;
	pthread_mutex_t source_lock;
	/* Under that lock too: see value_choice.h. */
	rt_chosen_ranges valued_code;
	bool knows_valued_code, lacks_types;

	/* The cache's own. */
	struct rt_module_files *cache;
	struct rt_file_identity identity;
	unsigned holders;
	TAILQ_ENTRY(rt_module_file) link;
};

struct rt_module_files {
	pthread_mutex_t lock;
	/* The most recently released last. */
	TAILQ_HEAD(, rt_module_file) files;
	unsigned unheld;
	const struct rt_debug_opener *debug_opener;
};

void rt_module_files_init(struct rt_module_files *cache,
			  const struct rt_debug_opener *debug_opener);
void rt_module_files_destroy(struct rt_module_files *cache);

/* Each of these gives the caller a hold on the file, to release. */

/* Does not keep `fd`. */
RT_MUST_CHECK struct rt_error *rt_module_files_add(struct rt_module_files *cache, int fd,
						   struct rt_module_file **out);
/* NULL if it has not been added. */
struct rt_module_file *rt_module_files_find(struct rt_module_files *cache,
					    const struct rt_file_identity *identity);
/* For a file that no agent sent: whatever is at `path` if it is that file, else one with no image.
 */
RT_MUST_CHECK struct rt_error *rt_module_files_seek(struct rt_module_files *cache,
						    const struct rt_file_identity *identity,
						    const char *path, struct rt_module_file **out);
struct rt_module_file *rt_module_file_hold(struct rt_module_file *file);

/* Accepts NULL, as does rt_module_file_hold(). */
void rt_module_file_release(struct rt_module_file *file);
