/* The collector runs with its real threads and clock. Another thread plays all that it talks to. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"
#include "fuzz/wire.h"
#include "proto/clock.h"
#include "proto/control.pb-c.h"
#include "proto/handshake.h"
#include "proto/stubs.h"
#include "serve/recordings/collector/child.h"
#include "serve/recordings/collector/confinement.h"
#include "serve/wire/packet.h"

/* In the current directory. */
#define CONTROL_SOCKET "control.socket"
#define DOOR_SOCKET "door.socket"

enum step {
	/* These hold for the whole input: a BeginRequest, and 0 for a service. */
	BEGIN = 1,
	TICKET,
	/* Beside the true answers to its asks. */
	ORDER,
	GREETING,
	/* The collector gets a moment. */
	PAUSE,
	RESTART,
	/* Grants fail from now on, with this errno value. */
	REFUSE_GRANTS,
};

enum greeting_field {
	/* A struct rt_greeting, or part of one. */
	BYTES = 1,
	DESCRIPTOR,
	/* What a file holds, or what a launcher sends. */
	CONTENT,
	/* The name and the choice in the rt_patch_request that follows. */
	NAME,
	CHOICE,
};

enum descriptor {
	NOTHING,
	PLAIN_FILE,
	RING,
	RING_WITH_HOOKS,
	LAUNCHER_SOCKET,
	DESCRIPTOR_KINDS,
};

enum {
	MOST_STEPS = 32,
	MOST_RING_BYTES = 4 << 20,
	SEGMENT_BYTES = 1 << 20,
	PAUSE_MS = 1,
	RETRY_MS = 5,
	PATIENCE_MS = 30000,
};

struct play {
	struct rt_bytes steps;
	/* `returned` is readable once the collector has. */
	int control, returned;
	uint32_t grant_error;
	uint64_t grants, greetings, deadline_ns;
	bool has_last_report;
};

__typeof__(rt_give_up_rights) __wrap_rt_give_up_rights;
__typeof__(rt_confine) __wrap_rt_confine;
__typeof__(connect) __real_connect;

/* Either would hold for every later input. */
struct rt_error *__wrap_rt_give_up_rights(uint64_t file_bytes)
{
	(void)file_bytes;
	return NULL;
}

struct rt_error *__wrap_rt_confine(int uring_fd)
{
	(void)uring_fd;
	return NULL;
}

static void send_order(const struct play *play, Rt__Order__Kind kind, Rt__Order *order, int fd)
{
	order->kind = kind;
	rt_error_free(rt_packet_send(play->control, &order->base, fd));
}

static void answer(struct play *play, const Rt__Ask *ask)
{
	if (ask->report) {
		RT_REQUIRE(MAX(ask->report->processes, ask->report->refused) <= play->greetings);
		play->has_last_report = ask->report->is_last;
	}
	if (play->has_last_report) {
		rt_close_fd(&play->control);
		return;
	}
	Rt__Order order = RT__ORDER__INIT;
	RT_CLEANUP(rt_close_fd) int file = -1;
	order.error = ask->kind == RT__ASK__KIND__GRANT ? play->grant_error : 0;
	if (ask->kind == RT__ASK__KIND__GRANT && !order.error) {
		RT_REQUIRE(ask->least_bytes <= ask->bytes);
		file = rt_fuzz_file(rt_bytes_of("", 0));
		order.grant = ++play->grants;
		order.bytes = ask->bytes;
	}
	send_order(play, RT__ORDER__KIND__ANSWER, &order, file);
}

/* Until there has been silence for so long. False once the collector has returned. */
static bool answer_asks(struct play *play, int silence_ms)
{
	for (;;) {
		RT_REQUIRE(rt_clock_ns(CLOCK_MONOTONIC) < play->deadline_ns);
		struct pollfd sources[] = {{play->control, POLLIN, 0}, {play->returned, POLLIN, 0}};
		if (!TEMP_FAILURE_RETRY(poll(sources, RT_COUNT(sources), silence_ms)))
			return true;
		if (sources[1].revents)
			return false;
		RT_CLEANUP(rt_wire_free) Rt__Ask *ask = NULL;
		RT_CLEANUP(rt_close_fd) int unwanted = -1;
		if (rt_fuzz_refused(rt_packet_receive(play->control, &rt__ask__descriptor, &ask,
						      &unwanted)))
			rt_close_fd(&play->control);
		if (ask)
			answer(play, ask);
	}
}

static int make_ring(const struct rt_ring_geometry *geometry, uint32_t has_hooks)
{
	struct rt_ring ring = {.geometry = *geometry};
	int fd = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	RT_REQUIRE(pwrite(fd, &has_hooks, 1, offsetof(struct rt_ring_header, has_hooks)) == 1 &&
		   !ftruncate(fd, (off_t)MIN(rt_ring_lay_out(&ring, NULL), MOST_RING_BYTES)) &&
		   !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	return fd;
}

/* The other end has sent this, and has hung up. */
static int socket_with(int type, const void *bytes, size_t size, int fd)
{
	int ends[2];
	RT_REQUIRE(socketpair(AF_UNIX, type, 0, ends) == 0);
	RT_REQUIRE(rt_send_with_fd(ends[0], bytes, size, fd) == (ssize_t)size);
	close(ends[0]);
	return ends[1];
}

static int make_descriptor(enum descriptor kind, const struct rt_greeting *greeting,
			   struct rt_bytes content)
{
	if (kind == RING || kind == RING_WITH_HOOKS)
		return make_ring(&greeting->geometry, kind == RING_WITH_HOOKS);
	if (kind == LAUNCHER_SOCKET)
		return socket_with(SOCK_SEQPACKET, content.at, content.left, -1);
	return kind == PLAIN_FILE ? rt_fuzz_file(content) : -1;
}

/* The last such field's, or none. */
static struct rt_bytes bytes_in(struct rt_bytes fields, uint64_t number)
{
	struct rt_bytes found = rt_bytes_of("", 0);
	for (struct rt_field field; rt_field_take(&fields, &field);) {
		if (field.number == number && field.kind == RT_FIELD_SIZED)
			found = field.bytes;
	}
	return found;
}

static size_t fill(void *out, size_t room, struct rt_bytes bytes)
{
	memcpy(out, bytes.at, MIN(room, bytes.left));
	return MIN(room, bytes.left);
}

static void greet(struct play *play, struct rt_bytes fields)
{
	struct {
		struct rt_greeting greeting;
		struct rt_patch_request request;
	} sent = {0};
	size_t size = fill(&sent, sizeof(sent), bytes_in(fields, BYTES));
	if (fill(sent.request.name, sizeof(sent.request.name), bytes_in(fields, NAME)) +
	    fill(sent.request.choice, sizeof(sent.request.choice), bytes_in(fields, CHOICE)))
		size = sizeof(sent);
	RT_CLEANUP(rt_close_fd)
	int fd = make_descriptor(rt_field_value(fields, DESCRIPTOR) % DESCRIPTOR_KINDS,
				 &sent.greeting, bytes_in(fields, CONTENT));
	RT_CLEANUP(rt_close_fd) int connection = socket_with(SOCK_STREAM, &sent, size, fd);
	play->greetings++;
	send_order(play, RT__ORDER__KIND__AGENT, &(Rt__Order)RT__ORDER__INIT, connection);
}

static void restart(struct play *play)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(CONTROL_SOCKET, &address);
	rt_close_fd(&play->control);
	play->control = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
	if (__real_connect(play->control, (struct sockaddr *)&address, length) < 0)
		rt_close_fd(&play->control);
}

static void *play_others(void *argument)
{
	struct play *play = argument;
	struct rt_field step = {0};
	for (int taken = 0; taken < MOST_STEPS && rt_field_take(&play->steps, &step); taken++) {
		if (step.number == ORDER)
			send(play->control, step.bytes.at, step.bytes.left, MSG_NOSIGNAL);
		else if (step.number == GREETING)
			greet(play, step.bytes);
		else if (step.number == RESTART)
			restart(play);
		else if (step.number == REFUSE_GRANTS)
			play->grant_error = (uint32_t)step.value;
		if (!answer_asks(play, step.number == PAUSE ? PAUSE_MS : 0) ||
		    play->has_last_report)
			break;
	}
	/* Whatever went before, it obeys a daemon, and ends. It may yet hang up for a bad order. */
	do {
		if (play->control < 0 && !play->has_last_report)
			restart(play);
		send_order(play, RT__ORDER__KIND__STOP, &(Rt__Order)RT__ORDER__INIT, -1);
	} while (answer_asks(play, RETRY_MS));
	return NULL;
}

static void put_at(int number, int fd)
{
	RT_REQUIRE(dup2(fd, number) == number && !close(fd));
}

static int listen_at(const char *path, int type)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(path, &address);
	unlink(path);
	int fd = socket(AF_UNIX, type | SOCK_NONBLOCK, 0);
	RT_REQUIRE(!bind(fd, (struct sockaddr *)&address, length) && !listen(fd, MOST_STEPS + 1));
	return fd;
}

/* Gives the daemon's end of the control socket. */
static int arrange_descriptors(void)
{
	for (int fd = RT_CHILD_CONTROL_FD; fd < RT_CHILD_FD_END; fd++)
		dup2(STDERR_FILENO, fd);
	int ends[2];
	RT_REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0);
	put_at(RT_CHILD_CONTROL_FD, ends[0]);
	put_at(RT_CHILD_LISTENER_FD, listen_at(CONTROL_SOCKET, SOCK_SEQPACKET));
	put_at(RT_CHILD_RECORDING_FILE_FD, rt_fuzz_file(rt_bytes_of("", 0)));
	put_at(RT_CHILD_DOOR_FD, listen_at(DOOR_SOCKET, SOCK_STREAM));
	return ends[1];
}

static void send_start(const struct play *play, Rt__BeginRequest *begin, uint64_t ticket)
{
	Rt__Start start = RT__START__INIT;
	start.begin = begin;
	start.ticket = ticket;
	start.recording_file_bytes = start.segment_bytes = SEGMENT_BYTES;
	start.largest_grant = 8ULL * SEGMENT_BYTES;
	start.grace_ns = UINT64_MAX;
	Rt__Order order = RT__ORDER__INIT;
	order.start = &start;
	send_order(play, RT__ORDER__KIND__START, &order, -1);
}

void rt_fuzz_collector(struct rt_bytes input)
{
	const struct rt_bytes packed = bytes_in(input, BEGIN);
	RT_CLEANUP(rt_wire_free) Rt__BeginRequest *begin = NULL;
	if (rt_fuzz_refused(
		    rt_wire_unpack(&rt__begin_request__descriptor, packed.at, packed.left, &begin)))
		return;
	struct play play = {input, .control = arrange_descriptors()};
	play.returned = eventfd(0, 0);
	play.deadline_ns = rt_clock_ns(CLOCK_MONOTONIC) + (PATIENCE_MS * 1000000ULL);
	send_start(&play, begin, rt_field_value(input, TICKET));

	const struct rt_fuzz_hush hush = rt_fuzz_hush();
	pthread_t player;
	RT_REQUIRE(!pthread_create(&player, NULL, play_others, &play));
	rt_fuzz_refused(rt_collector_child_run("id"));
	eventfd_write(play.returned, 1);
	pthread_join(player, NULL);
	rt_fuzz_end_hush(&hush);
	RT_REQUIRE(fcntl(STDOUT_FILENO, F_GETFD) >= 0 && fcntl(STDERR_FILENO, F_GETFD) >= 0);
	/* It leaves its own to its exit. */
	closefrom(RT_CHILD_CONTROL_FD);
}
