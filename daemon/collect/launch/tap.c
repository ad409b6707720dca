#include "collect/launch/tap.h"

#include <ctype.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"
#include "base/kernel_file.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "proto/switches.h"

enum {
	/*
	 * At a thread's exit the kernel wakes every event that shares a buffer with one of its own,
	 * and the thread pays for that.
	 */
	THREADS_IN_A_SET = 256,
	/* The collector holds a descriptor for each. */
	MOST_OUTPUTS = RT_MAX_SWITCH_BUFFERS / 2,
	MOST_MAPPING_MS = 10000,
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

static void close_outputs_from(struct rt_switch_tap *tap, size_t kept)
{
	while (tap->outputs.count > kept)
		close(tap->outputs.items[--tap->outputs.count]);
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
	char text[128];
	rt_read_kernel_file(text, sizeof(text), "/proc/self/timens_offsets");
	return strcspn(text, "123456789") < strcspn(text, "\n");
}

/* The list is as in "0-3,8". */
static size_t count_up_to_last_online(size_t possible)
{
	char list[4096];
	if (!rt_read_kernel_file(list, sizeof(list), "/sys/devices/system/cpu/online"))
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
		tap->outputs.items[tap->outputs.count++] = fd;
	return fd >= 0;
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
	return NULL;
}

/* The rest of the recording needs descriptors too. */
static bool has_descriptors(const struct rt_switch_tap *tap, size_t more)
{
	struct rlimit files;
	return getrlimit(RLIMIT_NOFILE, &files) == 0 &&
	       tap->outputs.count + tap->events.count + more <= files.rlim_cur * 3 / 4;
}

static uint64_t bytes_of_a_set(const struct rt_switch_tap *tap)
{
	const size_t page_bytes = (size_t)getpagesize();
	uint64_t bytes = 0;
	for (size_t cpu = 0; cpu < tap->cpus; cpu++)
		bytes += page_bytes + rt_switch_buffer_bytes(cpu, tap->online, page_bytes);
	return bytes;
}

struct rt_error *rt_switch_tap_grow(struct rt_switch_tap *tap, bool *has_grown)
{
	const size_t before = tap->outputs.count, after = before + tap->cpus;
	*has_grown = false;
	if (tap->events.count != before * THREADS_IN_A_SET || after > MOST_OUTPUTS ||
	    after / tap->cpus * bytes_of_a_set(tap) > MIN(tap->most_bytes, RT_MOST_TAPPED_BYTES) ||
	    !has_descriptors(tap, 2 * tap->cpus))
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&tap->outputs, after));
	while (tap->outputs.count < after && open_output(tap, tap->outputs.count - before))
		continue;
	*has_grown = tap->outputs.count == after;
	if (!*has_grown)
		close_outputs_from(tap, before);
	return NULL;
}

void rt_switch_tap_confirm(struct rt_switch_tap *tap)
{
	/* To resume changes nothing, and fails if there is no buffer. */
	if (tap->denial ||
	    ioctl(tap->outputs.items[tap->outputs.count - 1], PERF_EVENT_IOC_PAUSE_OUTPUT, 0) == 0)
		return;
	close_outputs_from(tap, tap->outputs.count - tap->cpus);
	if (!tap->outputs.count)
		tap->denial = RT_SWITCHES_NO_MEMORY;
}

/* The vector has room. Gives an errno value, or 0. */
static int open_thread(struct rt_switch_tap *tap, pid_t tid, const int *set)
{
	if (!has_descriptors(tap, tap->cpus))
		return EMFILE;
	for (size_t cpu = 0; cpu < tap->cpus; cpu++) {
		int fd = open_event(rt_switch_event(), tid, cpu);
		if (fd >= 0)
			tap->events.items[tap->events.count++] = fd;
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set[cpu]) < 0)
			return errno;
	}
	return 0;
}

struct rt_error *rt_switch_tap_add_thread(struct rt_switch_tap *tap, pid_t tid)
{
	const size_t before = tap->events.count, threads = before / tap->cpus;
	const size_t sets = tap->outputs.count / tap->cpus;
	/* If there can be no more sets, they take turns. */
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

/* The collector tells sets apart by the process that sends them. */
static struct rt_greeting greeting_for(const struct rt_agent_settings *agent)
{
	return (struct rt_greeting){
		.magic = RT_HANDSHAKE_MAGIC,
		.version = RT_RING_VERSION,
		.type = RT_GREETING_SWITCHES,
		.ticket = agent->ticket,
		.features = agent->cycle_counter ? RT_FEATURE_CYCLE_COUNTER : 0,
		.pid = (uint32_t)getpid(),
		.start_ticks = rt_clock_ns(CLOCK_MONOTONIC),
	};
}

static bool greet(const struct rt_agent_settings *agent, struct rt_greeting greeting, int fd,
		  bool waits)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(agent->socket_name, &address);
	RT_CLEANUP(rt_close_fd)
	int door = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (door < 0 || connect(door, (struct sockaddr *)&address, length) < 0 ||
	    rt_send_with_fd(door, &greeting, sizeof(greeting), fd) < 0)
		return false;
	if (waits)
		poll(&(struct pollfd){.fd = door, .events = POLLIN}, 1, MOST_MAPPING_MS);
	return true;
}

void rt_switch_tap_send(const struct rt_switch_tap *tap, const struct rt_agent_settings *agent,
			bool waits)
{
	struct rt_greeting greeting = greeting_for(agent);
	greeting.error = (uint32_t)tap->denial;
	greeting.geometry.blocks = (uint32_t)tap->cpus;
	greeting.geometry.threads = (uint32_t)tap->online;
	for (size_t left = tap->cpus; left && !greeting.error; left--) {
		if (!greet(agent, greeting, tap->outputs.items[tap->outputs.count - left], false))
			greeting.error = ECONNREFUSED;
	}
	greet(agent, greeting, -1, waits && !greeting.error);
}

void rt_switch_tap_begin(const struct rt_agent_settings *agent)
{
	greet(agent, greeting_for(agent), -1, true);
}
