/* Writes that go on in the background, through io_uring, or by pwrite where the host denies it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Any number of threads may share one. */
struct rt_output;

/* The request and its bytes must stay where they are, and its thread alive, until it is awaited. */
struct rt_write {
	int fd;
	const uint8_t *bytes;
	size_t size;
	uint64_t offset;

	/* The output's own. */
	bool in_flight;
	int result;
};

RT_MUST_CHECK struct rt_error *rt_output_new(struct rt_output **out);
void rt_output_free(struct rt_output *output);

/* Its io_uring, which can only write; or -1. */
int rt_output_uring_fd(const struct rt_output *output);

void rt_output_start(struct rt_output *output, struct rt_write *write);

/* Gives 0 once every byte is written, or an errno value. */
int rt_output_await(struct rt_output *output, struct rt_write *write);
