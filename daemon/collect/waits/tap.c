#include "collect/waits/tap.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "proto/switches.h"

enum {
	/*
	 * At a thread's exit the kernel wakes every event that shares a buffer with one of its own,
	 * and the thread pays for that.
	 */
	THREADS_IN_A_SET = 256,
	/* Each is a connection, and they must fit in the collector's backlog. */
	MOST_OUTPUTS = RT_MAX_SWITCH_BUFFERS / 2,
};

static int open_event(struct perf_event_attr event, pid_t tid, size_t cpu)
{
	return (int)syscall(SYS_perf_event_open, &event, tid, (int)cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_events_from(struct rt_switch_tap *tap, size_t kept)
{
	while (tap->events.count > kept)
		close(tap->events.items[--tap->events.count]);
}

static size_t mapping_bytes(const struct rt_switch_tap *tap, size_t output)
{
	size_t page_bytes = (size_t)getpagesize();
	return page_bytes + rt_switch_buffer_bytes(output % tap->cpus, tap->online, page_bytes);
}

static void close_outputs_from(struct rt_switch_tap *tap, size_t kept)
{
	while (tap->outputs.count > kept) {
		const struct rt_switch_output output = tap->outputs.items[--tap->outputs.count];
		if (output.buffer)
			munmap(output.buffer, mapping_bytes(tap, tap->outputs.count));
		close(output.event);
	}
}

void rt_switch_tap_close(struct rt_switch_tap *tap)
{
	close_events_from(tap, 0);
	close_outputs_from(tap, 0);
	rt_vector_free(&tap->events);
	rt_vector_free(&tap->outputs);
}

static struct rt_error *deny(struct rt_switch_tap *tap, int code)
{
	rt_switch_tap_close(tap);
	tap->denial = code;
	return NULL;
}

/* The kernel stamps its records with no regard to a time namespace. */
static bool is_clock_shifted(void)
{
	RT_CLEANUP(rt_close_fd) int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	return read(fd, text, sizeof(text) - 1) > 0 &&
	       strcspn(text, "123456789") < strcspn(text, "\n");
}

/* The list is as in "0-3,8". */
static size_t count_up_to_last_online(size_t possible)
{
	RT_CLEANUP(rt_close_fd)
	int fd = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);
	char list[4096] = "";
	if (read(fd, list, sizeof(list) - 1) <= 0)
		return possible;
	size_t last = 0;
	for (char *rest = list; isdigit((unsigned char)*rest); rest += *rest != '\0')
		last = strtoul(rest, &rest, 10);
	return last + 1;
}

/* The vector has room. Sets errno on failure. */
static bool open_output(struct rt_switch_tap *tap, size_t cpu)
{
	struct perf_event_attr event = rt_switch_event();
	event.disabled = event.enable_on_exec = 1;
	int fd = open_event(event, 0, cpu);
	if (fd >= 0)
		tap->outputs.items[tap->outputs.count++] = (struct rt_switch_output){fd, NULL};
	return fd >= 0;
}

/* Mapped here, they count against this user's locked memory, and not against the daemon's. */
static bool map_last_set(struct rt_switch_tap *tap)
{
	for (size_t i = tap->outputs.count - tap->cpus; i < tap->outputs.count; i++) {
		void *buffer = mmap(NULL, mapping_bytes(tap, i), PROT_READ | PROT_WRITE, MAP_SHARED,
				    tap->outputs.items[i].event, 0);
		if (buffer == MAP_FAILED)
			return false;
		tap->outputs.items[i].buffer = buffer;
	}
	return true;
}

struct rt_error *rt_switch_tap_open(struct rt_switch_tap *tap,
				    const struct rt_agent_settings *agent)
{
	if (agent->no_waits)
		return deny(tap, RT_SWITCHES_NOT_WANTED);
	if (is_clock_shifted())
		return deny(tap, RT_SWITCHES_SHIFTED_CLOCK);
	/* The kernel's own count of CPUs includes those that are yet to be plugged in. */
	for (;; tap->cpus++) {
		RT_TRY(RT_VECTOR_RESERVE(&tap->outputs, tap->cpus + 1));
		if (!open_output(tap, tap->cpus))
			break;
	}
	if (!tap->cpus || errno != EINVAL)
		return deny(tap, errno);
	tap->online = count_up_to_last_online(tap->cpus);
	return map_last_set(tap) ? NULL : deny(tap, RT_SWITCHES_NO_MEMORY);
}

/* The rest of the recording needs descriptors too. */
static bool has_descriptors(const struct rt_switch_tap *tap, size_t more)
{
	struct rlimit files;
	return getrlimit(RLIMIT_NOFILE, &files) == 0 &&
	       tap->outputs.count + tap->events.count + more <= files.rlim_cur * 3 / 4;
}

/* If it can. Without, those that there are take more threads each. */
static struct rt_error *add_set(struct rt_switch_tap *tap)
{
	const size_t before = tap->outputs.count, after = before + tap->cpus;
	uint64_t bytes = 0;
	for (size_t i = 0; i < after; i++)
		bytes += mapping_bytes(tap, i);
	if (after > MOST_OUTPUTS || bytes > MIN(tap->most_bytes, RT_MOST_TAPPED_BYTES) ||
	    !has_descriptors(tap, 2 * tap->cpus))
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&tap->outputs, after));
	while (tap->outputs.count < after && open_output(tap, tap->outputs.count - before))
		continue;
	if (tap->outputs.count < after || !map_last_set(tap))
		close_outputs_from(tap, before);
	return NULL;
}

/* The vector has room. Gives an errno value, or 0. */
static int open_thread(struct rt_switch_tap *tap, pid_t tid, const struct rt_switch_output *set)
{
	if (!has_descriptors(tap, tap->cpus))
		return EMFILE;
	for (size_t cpu = 0; cpu < tap->cpus; cpu++) {
		int fd = open_event(rt_switch_event(), tid, cpu);
		if (fd >= 0)
			tap->events.items[tap->events.count++] = fd;
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set[cpu].event) < 0)
			return errno;
	}
	return 0;
}

struct rt_error *rt_switch_tap_add_thread(struct rt_switch_tap *tap, pid_t tid)
{
	const size_t before = tap->events.count, threads = before / tap->cpus;
	if (before == tap->outputs.count * THREADS_IN_A_SET)
		RT_TRY(add_set(tap));
	const size_t sets = tap->outputs.count / tap->cpus;
	const size_t set = threads < sets * THREADS_IN_A_SET ? sets - 1 : threads % sets;
	RT_TRY(RT_VECTOR_RESERVE(&tap->events, before + tap->cpus));
	int code = open_thread(tap, tid, &tap->outputs.items[set * tap->cpus]);
	/* On all CPUs or on none, or it would seem to sleep while it ran on the others. */
	if (code)
		close_events_from(tap, before);
	/* That it has ended, or is not ours to trace, is for the attaching to say. */
	if (code && code != ESRCH && code != EACCES) {
		tap->missed++;
		tap->shortage = code;
	}
	return NULL;
}

static bool greet(const struct rt_agent_settings *agent, struct rt_greeting greeting, int fd)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(agent->socket_name, &address);
	RT_CLEANUP(rt_close_fd)
	int door = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return door >= 0 && connect(door, (struct sockaddr *)&address, length) == 0 &&
	       rt_send_with_fd(door, &greeting, sizeof(greeting), fd) >= 0;
}

void rt_switch_tap_send(const struct rt_switch_tap *tap, const struct rt_agent_settings *agent)
{
	struct rt_greeting greeting = {
		.magic = RT_HANDSHAKE_MAGIC,
		.version = RT_RING_VERSION,
		.type = RT_GREETING_SWITCHES,
		.ticket = agent->ticket,
		.features = agent->cycle_counter ? RT_FEATURE_CYCLE_COUNTER : 0,
		.error = (uint32_t)tap->denial,
		.pid = (uint32_t)getpid(),
		.start_ticks = rt_clock_ns(CLOCK_MONOTONIC),
		.geometry = {.blocks = (uint32_t)tap->cpus, .threads = (uint32_t)tap->online},
	};
	size_t sent = 0;
	do {
		for (size_t cpu = 0; cpu < tap->cpus && !greeting.error; cpu++) {
			if (!greet(agent, greeting, tap->outputs.items[sent++].event))
				greeting.error = ECONNREFUSED;
		}
		greet(agent, greeting, -1);
	} while (!greeting.error && sent < tap->outputs.count);
}
