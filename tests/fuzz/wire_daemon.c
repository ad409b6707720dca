#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "fuzz/solitude.h"
#include "fuzz/wire.h"
#include "proto/handshake.h"
#include "serve/daemon.h"
#include "serve/recordings/spawn.h"
#include "serve/wire/download.h"
#include "serve/wire/packet.h"

/* In the current directory. */
#define STORE "store"
#define SOCKET "daemon.socket"
/* Later traces follow it by a microsecond each, so an input can name them. */
#define FIRST_TRACE STORE "/21000101-000000-000000"

enum step {
	/* The `owner` file of the trace that the store has at first. */
	OWNER = 1,
	REQUEST,
	UNFRAMED,
	HANG_UP,
	/* From the latest collector. A `grant` that is odd stands for its latest. */
	ASK,
	/* It fills the file of that grant with so many bytes. */
	FILL,
	COLLECTOR_DIES,
	/* So many seconds. */
	WAIT,
	RESTART,
};

enum {
	NS_PER_S = 1000000000,
	MOST_STEPS = 64,
	GRANT_FIELD = 5,
};

static const char config[] = "quota = 2M\nkeep_free = 0\nmax_connections = 2\nmax_recordings = 3\n";

static struct play {
	struct rt_bytes steps;
	unsigned steps_taken;
	int client, collector, granted_file;
	uint64_t grant;
	/* The client has sent only whole requests; and the last of them is still to be answered. */
	bool is_in_step, awaits_answer;
	bool has_asked_last;
} play;

__typeof__(rt_spawn_collector) __wrap_rt_spawn_collector;
__typeof__(connect) __real_connect;
__typeof__(poll) __real_poll, __wrap_poll;
__typeof__(epoll_wait) __real_epoll_wait, __wrap_epoll_wait;

struct rt_error *__wrap_rt_spawn_collector(const struct rt_store *store,
					   const struct rt_stored_trace *trace,
					   const Rt__Order *start, int file, int door, int *control)
{
	(void)store, (void)trace, (void)start, (void)file, (void)door;
	int ends[2];
	RT_REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0);
	rt_close_fd(&play.collector);
	play.collector = ends[0];
	*control = ends[1];
	return NULL;
}

/* Nobody else would make it ready. */
int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout)
{
	return __real_poll(fds, count, rt_fuzz_now ? 0 : timeout);
}

static void send_bytes(struct rt_bytes bytes)
{
	if (play.client < 0) {
		struct sockaddr_un address;
		socklen_t length = rt_socket_address(SOCKET, &address);
		play.client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
		RT_REQUIRE(__real_connect(play.client, (struct sockaddr *)&address, length) == 0);
		play.is_in_step = true;
	}
	send(play.client, bytes.at, bytes.left, MSG_NOSIGNAL);
}

static void send_request(struct rt_bytes request)
{
	RT_CLEANUP(rt_vector_free) rt_fuzz_buffer framed = {0};
	rt_fuzz_put_framed(&framed, request);
	send_bytes(rt_fuzz_contents(&framed));
	play.awaits_answer = play.is_in_step;
}

static void send_ask(struct rt_bytes ask)
{
	RT_CLEANUP(rt_vector_free) rt_fuzz_buffer packet = {0};
	rt_fuzz_put(&packet, ask.at, ask.left);
	if (rt_field_value(ask, GRANT_FIELD) % 2)
		rt_field_put(&packet, &(struct rt_field){GRANT_FIELD, .value = play.grant});
	send(play.collector, packet.items, packet.count, MSG_NOSIGNAL);
}

/* Each whole request gets one answer, and after that only the bytes that it announces. */
static void read_answer(void)
{
	static uint8_t bytes[1 << 17];
	ssize_t got = recv(play.client, bytes, sizeof(bytes), 0);
	if (play.awaits_answer) {
		RT_REQUIRE(got >= RT_PREFIX_BYTES);
		struct rt_bytes rest = rt_bytes_of(bytes, got);
		struct rt_bytes message = rt_bytes_take(&rest, rt_bytes_number(&rest, 4));
		RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
		RT_REQUIRE_OK(rt_wire_unpack(&rt__response__descriptor, message.at, message.left,
					     &response));
		Rt__Response__KindCase kind = response->kind_case;
		RT_REQUIRE(kind &&
			   rest.left ==
				   (kind == RT__RESPONSE__KIND_READ ? response->read->size : 0));
		RT_REQUIRE(!play.has_asked_last || kind == RT__RESPONSE__KIND_STATUS);
		if (kind == RT__RESPONSE__KIND_INQUIRE)
			rt_close_fd(&play.client);
	}
	play.awaits_answer = false;
	if (play.client >= 0 &&
	    (got == 0 || recv(play.client, bytes, 1, MSG_PEEK) == 0 || errno == ECONNRESET))
		rt_close_fd(&play.client);
}

static void read_orders(void)
{
	for (;;) {
		RT_CLEANUP(rt_wire_free) Rt__Order *order = NULL;
		RT_CLEANUP(rt_close_fd) int fd = -1;
		if (play.collector >= 0)
			rt_error_free(rt_packet_receive(play.collector, &rt__order__descriptor,
							&order, &fd));
		if (!order)
			return;
		if (order->grant) {
			rt_close_fd(&play.granted_file);
			play.granted_file = rt_take_fd(&fd);
			play.grant = order->grant;
		}
	}
}

static void take_step(struct rt_field step)
{
	switch (step.number) {
	case REQUEST:
		send_request(step.bytes);
		break;
	case UNFRAMED:
		send_bytes(step.bytes);
		play.is_in_step = false;
		break;
	case HANG_UP:
		rt_close_fd(&play.client);
		break;
	case ASK:
		send_ask(step.bytes);
		break;
	case FILL:
		RT_REQUIRE(play.granted_file < 0 ||
			   !ftruncate(play.granted_file, (uint16_t)step.value));
		break;
	case COLLECTOR_DIES:
		rt_close_fd(&play.collector);
		break;
	case WAIT:
		rt_fuzz_now += (uint64_t)(uint16_t)step.value * NS_PER_S;
		break;
	case RESTART:
		rt_close_fd(&play.client);
		raise(SIGTERM);
		break;
	default:
		break;
	}
}

/* Whatever went before, a new client is answered. */
static void ask_last(void)
{
	static const uint8_t status[] = {1 << 3, 1, RT__REQUEST__KIND_STATUS << 3 | 2, 0};
	rt_close_fd(&play.client);
	send_request(rt_bytes_of(status, sizeof(status)));
	play.has_asked_last = true;
}

/* The others act whenever the daemon has nothing left to do. */
int __wrap_epoll_wait(int fd, struct epoll_event *events, int room, int timeout)
{
	if (!rt_fuzz_now)
		return __real_epoll_wait(fd, events, room, timeout);
	int count = __real_epoll_wait(fd, events, room, 0);
	if (count)
		return count;
	read_answer();
	read_orders();
	struct rt_field step;
	if (play.has_asked_last)
		raise(SIGTERM);
	else if (play.steps_taken++ < MOST_STEPS && rt_field_take(&play.steps, &step))
		take_step(step);
	else
		ask_last();
	return 0;
}

static void write_file(const char *path, struct rt_bytes bytes)
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	RT_REQUIRE(write(fd, bytes.at, bytes.left) == (ssize_t)bytes.left);
}

static void make_store(struct rt_bytes input)
{
	rt_remove_tree(STORE);
	RT_REQUIRE(mkdir(STORE, 0700) == 0);
	struct rt_field first;
	if (!rt_field_take(&input, &first) || first.number != OWNER)
		return;
	RT_CLEANUP(rt_vector_free) rt_fuzz_buffer record = {0};
	rt_fuzz_put_framed(&record, first.bytes);
	RT_REQUIRE(mkdir(FIRST_TRACE, 0700) == 0);
	write_file(FIRST_TRACE "/owner", rt_fuzz_contents(&record));
	write_file(FIRST_TRACE "/recording", rt_fuzz_contents(&record));
}

/* A bit for each of the first few. */
static uint32_t open_descriptors(void)
{
	uint32_t bits = 0;
	for (int fd = 0; fd < 32; fd++)
		bits |= (uint32_t)(fcntl(fd, F_GETFD) >= 0) << fd;
	return bits;
}

static void run_daemon(void)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_fuzz_file(rt_bytes_of(config, strlen(config)));
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	const struct rt_fuzz_hush hush = rt_fuzz_hush();
	while (!play.has_asked_last)
		RT_REQUIRE_OK(rt_daemon_run(&(struct rt_config_source){path, SOCKET, STORE, NULL}));
	rt_fuzz_end_hush(&hush);
}

void rt_fuzz_daemon(struct rt_bytes input)
{
	uint32_t before = open_descriptors();
	make_store(input);
	play = (struct play){input, .client = -1, .collector = -1, .granted_file = -1};
	rt_fuzz_now = NS_PER_S;
	run_daemon();
	rt_fuzz_now = 0;
	rt_close_fd(&play.client);
	rt_close_fd(&play.collector);
	rt_close_fd(&play.granted_file);
	RT_REQUIRE(open_descriptors() == before);
}
