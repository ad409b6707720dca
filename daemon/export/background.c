#include "export/background.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"

enum {
	SLOT_BYTES = 1 << 20,
	SLOTS = 4,
};

struct background {
	FILE *out;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* Under the lock: slots so far, and errno of the first write that failed. */
	size_t filled, written;
	bool is_closing;
	int failure;
	struct slot {
		size_t size;
		char bytes[SLOT_BYTES];
	} slots[SLOTS];
};

/* NULL at the end. */
static struct slot *await_filled(struct background *background)
{
	RT_LOCK(&background->lock);
	while (background->written == background->filled && !background->is_closing)
		pthread_cond_wait(&background->changed, &background->lock);
	return background->written < background->filled && !background->failure
		       ? &background->slots[background->written % SLOTS]
		       : NULL;
}

static void *write_slots(void *argument)
{
	struct background *background = argument;
	for (struct slot *slot; (slot = await_filled(background));) {
		fwrite(slot->bytes, 1, slot->size, background->out);
		int failure = ferror(background->out) ? errno : 0;
		slot->size = 0;
		RT_LOCK(&background->lock);
		background->written++;
		background->failure = failure;
		pthread_cond_signal(&background->changed);
	}
	return NULL;
}

/* Waits until the next slot is free. False after a failure, from which on nothing is written. */
static bool hand_over(struct background *background)
{
	RT_LOCK(&background->lock);
	if (background->failure)
		return false;
	background->filled++;
	pthread_cond_signal(&background->changed);
	while (background->filled - background->written == SLOTS)
		pthread_cond_wait(&background->changed, &background->lock);
	return true;
}

static ssize_t fill_slots(void *cookie, const char *bytes, size_t size)
{
	struct background *background = cookie;
	for (size_t done = 0; done < size;) {
		struct slot *slot = &background->slots[background->filled % SLOTS];
		size_t part = MIN(size - done, SLOT_BYTES - slot->size);
		memcpy(slot->bytes + slot->size, bytes + done, part);
		slot->size += part;
		done += part;
		if (slot->size == SLOT_BYTES && !hand_over(background))
			return 0;
	}
	return (ssize_t)size;
}

static int finish(void *cookie)
{
	struct background *background = cookie;
	hand_over(background);
	{
		RT_LOCK(&background->lock);
		background->is_closing = true;
		pthread_cond_signal(&background->changed);
	}
	pthread_join(background->thread, NULL);
	errno = background->failure;
	free(background);
	return 0;
}

struct rt_error *rt_background_open(FILE *out, FILE **stream)
{
	struct background *background = calloc(1, sizeof(*background));
	if (!background)
		return rt_error_no_memory();
	background->out = out;
	pthread_mutex_init(&background->lock, NULL);
	pthread_cond_init(&background->changed, NULL);
	int code = pthread_create(&background->thread, NULL, write_slots, background);
	if (code) {
		free(background);
		return rt_error_system(code, "cannot start a thread");
	}
	*stream = fopencookie(background, "w",
			      (cookie_io_functions_t){.write = fill_slots, .close = finish});
	if (!*stream) {
		finish(background);
		return rt_error_no_memory();
	}
	__fsetlocking(*stream, FSETLOCKING_BYCALLER);
	return NULL;
}
