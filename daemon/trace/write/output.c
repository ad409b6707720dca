#include "trace/write/output.h"

#include <errno.h>
#include <liburing.h>

#include "base/cleanup.h"

enum {
	QUEUE_ENTRIES = 64,
	RECHECK_US = 1000
};

struct rt_output {
	pthread_mutex_t lock;
	bool has_uring;
	struct io_uring uring;
	unsigned in_flight;
};

/* No seccomp filter sees what goes through a ring, so this one can do nothing but write. */
static bool open_uring(struct io_uring *uring)
{
	const struct io_uring_restriction writes = {.opcode = IORING_RESTRICTION_SQE_OP,
						    .sqe_op = IORING_OP_WRITE};
	if (io_uring_queue_init(QUEUE_ENTRIES, uring, IORING_SETUP_R_DISABLED) != 0) {
		/* liburing may leave pointers behind, by which it would seem open. */
		*uring = (struct io_uring){0};
		return false;
	}
	return io_uring_register(uring->ring_fd, IORING_REGISTER_RESTRICTIONS, &writes, 1) == 0 &&
	       io_uring_register(uring->ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0) == 0;
}

int rt_output_uring_fd(const struct rt_output *output)
{
	return output->has_uring ? output->uring.ring_fd : -1;
}

struct rt_error *rt_output_new(struct rt_output **out)
{
	struct rt_output *output = calloc(1, sizeof(*output));
	if (!output)
		return rt_error_no_memory();
	pthread_mutex_init(&output->lock, NULL);
	output->has_uring = open_uring(&output->uring);
	*out = output;
	return NULL;
}

void rt_output_free(struct rt_output *output)
{
	if (output->uring.sq.ring_ptr)
		io_uring_queue_exit(&output->uring);
	free(output);
}

/* Whichever write completes first. It may be another thread's, which then need not wait. */
static void reap_one(struct rt_output *output)
{
	struct io_uring_cqe *completion;
	int result = io_uring_wait_cqe(&output->uring, &completion);
	if (result < 0 && result != -EINTR) {
		/* What is under way still reads its bytes, and completes unasked. No more begins.
		 */
		output->has_uring = false;
		usleep(RECHECK_US);
	}
	if (result < 0)
		return;
	struct rt_write *write = io_uring_cqe_get_data(completion);
	write->result = completion->res;
	write->in_flight = false;
	output->in_flight--;
	io_uring_cqe_seen(&output->uring, completion);
}

void rt_output_start(struct rt_output *output, struct rt_write *write)
{
	RT_LOCK(&output->lock);
	write->result = 0;
	while (output->in_flight == QUEUE_ENTRIES)
		reap_one(output);
	struct io_uring_sqe *request = output->has_uring ? io_uring_get_sqe(&output->uring) : NULL;
	if (!request)
		return;
	io_uring_prep_write(request, write->fd, write->bytes, (unsigned)write->size, write->offset);
	io_uring_sqe_set_data(request, write);
	write->in_flight = io_uring_submit(&output->uring) == 1;
	output->in_flight += write->in_flight;
	/* A request that was refused stays in the queue, which must never be submitted again. */
	output->has_uring = write->in_flight;
}

static size_t bytes_written_in_background(struct rt_output *output, struct rt_write *write)
{
	RT_LOCK(&output->lock);
	while (write->in_flight)
		reap_one(output);
	return write->result > 0 ? (size_t)write->result : 0;
}

/* pwrite does whatever is left: all of it without io_uring, or the rest of a short write. */
int rt_output_await(struct rt_output *output, struct rt_write *write)
{
	size_t done = bytes_written_in_background(output, write);
	while (done < write->size) {
		ssize_t written = TEMP_FAILURE_RETRY(pwrite(write->fd, write->bytes + done,
							    write->size - done,
							    (off_t)(write->offset + done)));
		if (written <= 0)
			return written < 0 ? errno : ENOSPC;
		done += written;
	}
	return 0;
}
