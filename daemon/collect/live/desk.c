#include "collect/live/desk.h"

#include <poll.h>
#include <stdio.h>

#include "collect/live/dump.h"
#include "collect/process.h"
#include "collect/roster/intake.h"
#include "trace/read/frame_reader.h"

enum {
	MOST_CLIENTS = 16
};

struct rt_desk_client {
	struct rt_recording_state *recording;
	int fd;
	pthread_t thread;
	_Atomic bool has_left;
};

static struct rt_error *answer_presence(const struct rt_interview *interview)
{
	RT_CLEANUP(rt_traced_processes_release) rt_traced_processes held = {0};
	RT_TRY(rt_traced_processes_hold(interview->recording, &held));
	Rt__PresenceAnswer presence = RT__PRESENCE_ANSWER__INIT;
	RT_VECTOR_EACH (process, &held)
		presence.is_recorded |=
			rt_traced_process_pid(*process) == interview->inquiry->presence->pid;
	return rt_line_send(interview->fd, RT_ANSWER(PRESENCE, presence, &presence, false));
}

static rt_inquiry_handler *const handlers[] = {
	[RT__INQUIRY__KIND_PRESENCE] = answer_presence,
	[RT__INQUIRY__KIND_DUMP] = rt_answer_dump,
	[RT__INQUIRY__KIND_BULLETINS] = rt_answer_bulletins,
};

/* Consumes `why`. False if the client is not to be reached. */
static bool send_failure(int fd, struct rt_error *why)
{
	bool is_lost = rt_error_code(why) == ECONNRESET || rt_error_code(why) == ETIMEDOUT;
	struct rt_error *err =
		is_lost ? NULL
			: rt_line_send(fd, RT_ANSWER(FAILURE, failure,
						     (char *)rt_error_message(why), false));
	rt_error_free(why);
	rt_error_free(err);
	return !is_lost && !err;
}

static bool answer_next(const struct rt_desk_client *client)
{
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, -1));
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *message = NULL;
	struct rt_error *err = rt_line_receive(client->fd, &rt__inquiry__descriptor,
					       RT_MAX_INQUIRY_BYTES, (void *)&message);
	if (err) {
		send_failure(client->fd, err);
		return false;
	}
	const struct rt_interview interview = {client->recording, (Rt__Inquiry *)message,
					       client->fd};
	size_t kind = interview.inquiry->kind_case;
	err = kind < RT_COUNT(handlers) && handlers[kind]
		      ? handlers[kind](&interview)
		      : rt_error_new("the recording was begun by ringtrace " RT_VERSION
				     ", which cannot do that; begin it again");
	return !err || send_failure(client->fd, err);
}

static void *serve(void *argument)
{
	struct rt_desk_client *client = argument;
	while (answer_next(client))
		;
	client->has_left = true;
	client->recording->wake(client->recording->collector);
	return NULL;
}

static struct rt_error *begin_client(struct rt_desk *desk, int fd)
{
	if (desk->is_closing)
		return rt_error_new("the recording is ending");
	if (desk->clients.count == MOST_CLIENTS)
		return rt_error_new("the recording has %d clients, which is the limit; end one",
				    MOST_CLIENTS);
	RT_TRY(RT_VECTOR_RESERVE(&desk->clients, desk->clients.count + 1));
	RT_CLEANUP(rt_free) struct rt_desk_client *client = malloc(sizeof(*client));
	if (!client)
		return rt_error_no_memory();
	*client = (struct rt_desk_client){.recording = desk->recording, .fd = fd};
	int code = pthread_create(&client->thread, NULL, serve, client);
	if (code)
		return rt_error_system(code, "the recording cannot start a thread");
	desk->clients.items[desk->clients.count++] = RT_TAKE(client);
	return NULL;
}

static void turn_away(int fd, struct rt_error *why)
{
	/* So that a client which does not read cannot hold the collector up. */
	if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) > 0)
		send_failure(fd, why);
	else
		rt_error_free(why);
	close(fd);
}

void rt_desk_adopt(struct rt_desk *desk, int connection)
{
	if (connection < 0)
		return;
	struct rt_error *err = begin_client(desk, connection);
	if (err)
		turn_away(connection, err);
}

struct rt_error *rt_desk_listen(struct rt_desk *desk)
{
	char prefix[32];
	snprintf(prefix, sizeof(prefix), RT_DESK_NAME "%d-", getpid());
	struct rt_door door;
	struct rt_error *err = rt_door_open_as(&door, prefix);
	desk->listener = door.listener;
	return err;
}

static void accept_client(struct rt_desk *desk)
{
	int fd = desk->listener < 0 ? -1 : accept4(desk->listener, NULL, NULL, SOCK_CLOEXEC);
	desk->is_stuck = fd < 0 && desk->listener >= 0 && errno != EAGAIN;
	if (fd < 0)
		return;
	struct ucred peer;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0 &&
	    (peer.uid == geteuid() || peer.uid == 0))
		rt_desk_adopt(desk, fd);
	else
		turn_away(fd, rt_error_new("only its owner and root may ask a recording"));
}

void rt_desk_dispatch(struct rt_desk *desk)
{
	size_t kept = 0;
	RT_VECTOR_EACH (at, &desk->clients) {
		struct rt_desk_client *client = *at;
		if (!client->has_left) {
			desk->clients.items[kept++] = client;
			continue;
		}
		pthread_join(client->thread, NULL);
		close(client->fd);
		free(client);
	}
	desk->clients.count = kept;
	accept_client(desk);
}

bool rt_desk_finish(struct rt_desk *desk)
{
	desk->is_closing = true;
	RT_VECTOR_EACH (client, &desk->clients)
		shutdown((*client)->fd, SHUT_RD);
	if (!desk->clients.count)
		rt_vector_free(&desk->clients);
	return !desk->clients.count;
}
