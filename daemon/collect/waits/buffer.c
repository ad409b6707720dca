#include "collect/waits/buffer.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/cleanup.h"

enum {
	/* The longest is that of an exec, with 48. */
	MOST_RECORD_BYTES = 64,
	/* With less room than this, the kernel may have dropped one that follows a loss. */
	NEARLY_FULL_BYTES = 2 * MOST_RECORD_BYTES,
};

union record {
	struct {
		struct perf_event_header header;
		uint64_t id, lost;
	};
	char bytes[MOST_RECORD_BYTES];
};

/* Any other file could shrink under its mapping. */
static bool is_perf_event(int fd)
{
	char path[32], target[32] = "";
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       strcmp(target, "anon_inode:[perf_event]") == 0;
}

int rt_switch_buffer_map(struct rt_switch_buffer *buffer, size_t cpu, size_t online)
{
	if (!is_perf_event(buffer->fd))
		return EBADF;
	buffer->page_bytes = (size_t)getpagesize();
	buffer->data_bytes = rt_switch_buffer_bytes(cpu, online, buffer->page_bytes);
	/* Writable, or the kernel would write over what has not been read. */
	void *page = mmap(NULL, buffer->page_bytes + buffer->data_bytes, PROT_READ | PROT_WRITE,
			  MAP_SHARED, buffer->fd, 0);
	if (page == MAP_FAILED)
		return RT_SWITCHES_NO_MEMORY;
	buffer->page = page;
	return 0;
}

static void copy_out(const struct rt_switch_buffer *buffer, union record *record)
{
	const char *data = (const char *)buffer->page + buffer->page_bytes;
	size_t at = buffer->tail & (buffer->data_bytes - 1), first = buffer->data_bytes - at;
	if (first >= sizeof(*record))
		memcpy(record, data + at, sizeof(*record));
	else
		memcpy(mempcpy(record, data + at, first), data, sizeof(*record) - first);
}

static enum rt_switch_kind kind_of(struct perf_event_header header)
{
	if (header.type != PERF_RECORD_SWITCH)
		return header.type == PERF_RECORD_EXIT ? RT_SWITCH_EXITS : RT_SWITCH_RUNS;
	if (!(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
		return RT_SWITCH_IN;
	return header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RT_SWITCH_PREEMPTED
								 : RT_SWITCH_BLOCKS;
}

static uint64_t head_of(const struct rt_switch_buffer *buffer)
{
	return __atomic_load_n(&buffer->page->data_head, __ATOMIC_SEQ_CST);
}

/* Sets `*is_sound` to false at a record that the kernel would not write. */
static struct rt_error *read_records(struct rt_switch_buffer *buffer, uint64_t until_ns,
				     rt_switch_list *out, uint64_t *lost, bool *is_sound)
{
	const uint64_t head = head_of(buffer);
	for (union record record; buffer->tail != head; buffer->tail += record.header.size) {
		copy_out(buffer, &record);
		struct rt_switch found = {.kind = kind_of(record.header)};
		size_t size = record.header.size, waiting = head - buffer->tail;
		*is_sound = size >= sizeof(record.header) + sizeof(found.stamp) &&
			    size <= MIN(sizeof(record), waiting) && waiting <= buffer->data_bytes;
		if (!*is_sound) {
			buffer->tail = head;
			break;
		}
		memcpy(&found.stamp, record.bytes + size - sizeof(found.stamp),
		       sizeof(found.stamp));
		if (found.stamp.monotonic_ns >= until_ns)
			break;
		if (record.header.type == PERF_RECORD_LOST) {
			*lost += record.lost - MIN(record.lost, buffer->presumed_lost);
			buffer->presumed_lost = 0;
			continue;
		}
		buffer->last_ns = found.stamp.monotonic_ns;
		RT_TRY(RT_VECTOR_PUSH(out, found));
	}
	return NULL;
}

/* The kernel tells of a loss only with its next record, when other CPUs' have long been used. */
struct rt_error *rt_switch_buffer_read(struct rt_switch_buffer *buffer, uint64_t until_ns,
				       rt_switch_list *out, uint64_t *lost)
{
	const uint64_t old_tail = buffer->tail;
	bool is_sound = true;
	RT_TRY(read_records(buffer, until_ns, out, lost, &is_sound));
	__atomic_store_n(&buffer->page->data_tail, buffer->tail, __ATOMIC_SEQ_CST);
	if (is_sound && head_of(buffer) - old_tail <= buffer->data_bytes - NEARLY_FULL_BYTES)
		return NULL;
	buffer->presumed_lost++;
	++*lost;
	return RT_VECTOR_PUSH(
		out, (struct rt_switch){{.monotonic_ns = buffer->last_ns}, RT_SWITCH_OVERFLOW});
}

bool rt_switch_buffer_is_filling(const struct rt_switch_buffer *buffer)
{
	return buffer->page && head_of(buffer) - buffer->tail >= buffer->data_bytes / 8;
}

bool rt_switch_buffer_is_over(const struct rt_switch_buffer *buffer)
{
	struct pollfd source = {.fd = buffer->fd};
	return buffer->page && poll(&source, 1, 0) > 0 && head_of(buffer) == buffer->tail;
}

void rt_switch_buffer_close(struct rt_switch_buffer *buffer)
{
	if (buffer->page)
		munmap(RT_TAKE(buffer->page), buffer->page_bytes + buffer->data_bytes);
	rt_close_fd(&buffer->fd);
}
