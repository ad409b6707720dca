#include "collect/waits/tap.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "proto/switches.h"

static int open_event(struct perf_event_attr event, pid_t tid, size_t cpu)
{
	return (int)syscall(SYS_perf_event_open, &event, tid, (int)cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_events_from(struct rt_switch_tap *tap, size_t kept)
{
	while (tap->events.count > kept)
		close(tap->events.items[--tap->events.count]);
}

static size_t mapping_bytes(const struct rt_switch_tap *tap, size_t cpu)
{
	size_t page_bytes = (size_t)getpagesize();
	return page_bytes + rt_switch_buffer_bytes(cpu, tap->online, page_bytes);
}

void rt_switch_tap_close(struct rt_switch_tap *tap)
{
	close_events_from(tap, 0);
	for (size_t cpu = 0; cpu < tap->buffers.count; cpu++)
		munmap(tap->buffers.items[cpu], mapping_bytes(tap, cpu));
	rt_vector_free(&tap->events);
	rt_vector_free(&tap->buffers);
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

/* Mapped here, they count against this user's locked memory, and not against the daemon's. */
static struct rt_error *map_buffers(struct rt_switch_tap *tap)
{
	tap->online = count_up_to_last_online(tap->events.count);
	RT_TRY(RT_VECTOR_RESERVE(&tap->buffers, tap->events.count));
	RT_VECTOR_EACH (fd, &tap->events) {
		void *buffer = mmap(NULL, mapping_bytes(tap, tap->buffers.count),
				    PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
		if (buffer == MAP_FAILED)
			return deny(tap, RT_SWITCHES_NO_MEMORY);
		tap->buffers.items[tap->buffers.count++] = buffer;
	}
	return NULL;
}

struct rt_error *rt_switch_tap_open(struct rt_switch_tap *tap,
				    const struct rt_agent_settings *agent)
{
	if (agent->no_waits)
		return deny(tap, RT_SWITCHES_NOT_WANTED);
	if (is_clock_shifted())
		return deny(tap, RT_SWITCHES_SHIFTED_CLOCK);
	struct perf_event_attr event = rt_switch_event();
	event.disabled = event.enable_on_exec = 1;
	/* The kernel's own count of CPUs includes those that are yet to be plugged in. */
	for (size_t cpu = 0;; cpu++) {
		RT_TRY(RT_VECTOR_RESERVE(&tap->events, cpu + 1));
		int fd = open_event(event, 0, cpu);
		if (fd < 0)
			return cpu && errno == EINVAL ? map_buffers(tap) : deny(tap, errno);
		tap->events.items[tap->events.count++] = fd;
	}
}

struct rt_error *rt_switch_tap_add_thread(struct rt_switch_tap *tap, pid_t tid)
{
	size_t before = tap->events.count, cpus = tap->buffers.count;
	struct rlimit files;
	/* The rest of the recording needs descriptors too. */
	if (getrlimit(RLIMIT_NOFILE, &files) < 0 || before + cpus > files.rlim_cur * 3 / 4)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&tap->events, before + cpus));
	for (size_t cpu = 0; cpu < cpus; cpu++) {
		int fd = open_event(rt_switch_event(), tid, cpu);
		if (fd >= 0)
			tap->events.items[tap->events.count++] = fd;
		/* On all CPUs or on none, or it would seem to sleep while it ran on the others. */
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, tap->events.items[cpu]) < 0) {
			close_events_from(tap, before);
			break;
		}
	}
	return NULL;
}

static bool greet(const struct rt_switch_tap *tap, const struct rt_agent_settings *agent, int fd,
		  int error)
{
	const struct rt_greeting greeting = {
		.magic = RT_HANDSHAKE_MAGIC,
		.version = RT_RING_VERSION,
		.type = RT_GREETING_SWITCHES,
		.ticket = agent->ticket,
		.features = agent->cycle_counter ? RT_FEATURE_CYCLE_COUNTER : 0,
		.error = (uint32_t)error,
		.pid = (uint32_t)getpid(),
		.start_ticks = rt_clock_ns(CLOCK_MONOTONIC),
		.geometry = {.blocks = (uint32_t)tap->buffers.count,
			     .threads = (uint32_t)tap->online},
	};
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(agent->socket_name, &address);
	RT_CLEANUP(rt_close_fd)
	int door = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return door >= 0 && connect(door, (struct sockaddr *)&address, length) == 0 &&
	       rt_send_with_fd(door, &greeting, sizeof(greeting), fd) >= 0;
}

void rt_switch_tap_send(const struct rt_switch_tap *tap, const struct rt_agent_settings *agent)
{
	int error = tap->denial;
	for (size_t cpu = 0; cpu < tap->buffers.count && !error; cpu++)
		error = greet(tap, agent, tap->events.items[cpu], 0) ? 0 : ECONNREFUSED;
	greet(tap, agent, -1, error);
}
