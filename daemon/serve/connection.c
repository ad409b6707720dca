#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "serve/connection_state.h"
#include "serve/log.h"
#include "serve/requests.h"
#include "serve/wire/framing.h"

enum {
	/* Then other connections have their turn. A request ends a turn too. */
	STEPS_PER_TURN = 8
};

enum step {
	GO_ON,
	YIELD,
	AWAIT_STREAM,
	CLOSED
};

static void on_deadline(void *context)
{
	struct rt_connection *connection = context;
	double timeout_ns = (double)connection->service->config.client_timeout_ns;
	rt_connection_refuse(connection,
			     rt_error_coded(ETIMEDOUT, "no whole request came within %s",
					    rt_format_duration(timeout_ns).text));
}

static void restart_deadline(struct rt_connection *connection)
{
	struct rt_service *service = connection->service;
	rt_loop_after(service->loop, &connection->deadline, service->config.client_timeout_ns);
}

struct rt_connection *rt_connection_new(struct rt_service *service, struct rt_connection_list *list,
					int fd)
{
	struct rt_connection *connection = malloc(sizeof(*connection));
	if (!connection) {
		close(fd);
		return NULL;
	}
	*connection = (struct rt_connection){
		.service = service,
		.list = list,
		.stream.fd = fd,
		.watch = {.fd = fd, .context = connection},
		.deadline = {.due = on_deadline, .context = connection},
		.file = -1,
	};
	TAILQ_INSERT_TAIL(list, connection, link);
	restart_deadline(connection);
	return connection;
}

void rt_connection_close(struct rt_connection *connection)
{
	rt_loop_unwatch(connection->service->loop, &connection->watch);
	rt_loop_cancel(connection->service->loop, &connection->deadline);
	TAILQ_REMOVE(connection->list, connection, link);
	rt_stream_close(&connection->stream);
	rt_close_fd(&connection->file);
	free(connection->bytes);
	free(connection);
}

/* If the reply cannot be made, there is nothing to send, and the connection is closed. */
void rt_connection_reply(struct rt_connection *connection, const Rt__Response *response)
{
	free(RT_TAKE(connection->bytes));
	connection->done = 0;
	connection->phase = RT_SENDING;
	rt_log_error(LOG_ERR, rt_wire_pack(&response->base, &connection->bytes, &connection->size));
	restart_deadline(connection);
}

/* Consumes `err`. */
static void answer_failure(struct rt_connection *connection, struct rt_error *err)
{
	Rt__Failure failure = RT__FAILURE__INIT;
	failure.message = (char *)rt_error_message(err);
	failure.code = rt_error_code(err);
	rt_connection_reply(connection, RT_RESPONSE(FAILURE, failure, &failure));
	rt_error_free(err);
}

void rt_connection_reply_file(struct rt_connection *connection, const Rt__Response *response,
			      int fd, uint64_t offset, uint64_t size)
{
	connection->file = fd;
	connection->file_offset = offset;
	connection->file_left = size;
	rt_connection_reply(connection, response);
}

int rt_connection_hand_over(struct rt_connection *connection, const Rt__Response *response)
{
	rt_connection_reply(connection, response);
	/* With no reply left to send, the connection is closed at its next step. */
	RT_CLEANUP(rt_free) uint8_t *reply = RT_TAKE(connection->bytes);
	bool is_sent = reply && rt_stream_write(&connection->stream, reply, connection->size) ==
					(ssize_t)connection->size;
	return is_sent ? fcntl(connection->stream.fd, F_DUPFD_CLOEXEC, 0) : -1;
}

void rt_connection_refuse(struct rt_connection *connection, struct rt_error *why)
{
	bool in_handshake = connection->phase == RT_ARRIVING && connection->stream.session;
	if (connection->phase == RT_SENDING || in_handshake) {
		rt_error_free(why);
	} else {
		answer_failure(connection, why);
		if (connection->bytes)
			rt_stream_write(&connection->stream, connection->bytes, connection->size);
	}
	rt_connection_close(connection);
}

static enum step refuse(struct rt_connection *connection, struct rt_error *why)
{
	rt_connection_refuse(connection, why);
	return CLOSED;
}

/* For a `result` of the stream that is 0 or less. */
static enum step stalled(struct rt_connection *connection, ssize_t result)
{
	if (result < 0 && errno == EAGAIN)
		return AWAIT_STREAM;
	if (result == 0 && (connection->done || connection->bytes))
		return refuse(connection, rt_error_coded(EBADMSG, "the request was cut short"));
	rt_connection_close(connection);
	return CLOSED;
}

static enum step answer(struct rt_connection *connection)
{
	RT_CLEANUP(rt_wire_free) Rt__Request *request = NULL;
	struct rt_error *err = rt_wire_unpack(&rt__request__descriptor, connection->bytes,
					      connection->size, &request);
	if (err)
		return refuse(connection, err);
	connection->phase = RT_ANSWERING;
	restart_deadline(connection);
	err = rt_request_dispatch(&(struct rt_exchange){connection->service, connection,
							&connection->caller, request});
	if (err && rt_error_code(err) == EPROTONOSUPPORT)
		return refuse(connection, err);
	if (err)
		answer_failure(connection, err);
	return GO_ON;
}

static enum step read_prefix(struct rt_connection *connection)
{
	ssize_t got =
		rt_stream_read(&connection->stream, (char *)&connection->length + connection->done,
			       RT_PREFIX_BYTES - connection->done);
	if (got <= 0)
		return stalled(connection, got);
	bool was_idle = !connection->done;
	connection->done += got;
	if (was_idle)
		restart_deadline(connection);
	if (connection->done < RT_PREFIX_BYTES)
		return GO_ON;
	if (connection->length > RT_MAX_REQUEST_BYTES)
		return refuse(connection,
			      rt_error_coded(EMSGSIZE,
					     "a request of %u bytes is past the limit of %d",
					     connection->length, RT_MAX_REQUEST_BYTES));
	connection->done = 0;
	connection->size = connection->length;
	connection->bytes = malloc(connection->size + 1);
	return connection->bytes ? GO_ON : refuse(connection, rt_error_no_memory());
}

static enum step read_request(struct rt_connection *connection)
{
	if (!connection->bytes)
		return read_prefix(connection);
	if (connection->done == connection->size)
		return answer(connection);
	ssize_t got = rt_stream_read(&connection->stream, connection->bytes + connection->done,
				     connection->size - connection->done);
	if (got <= 0)
		return stalled(connection, got);
	connection->done += got;
	return GO_ON;
}

static enum step send_reply(struct rt_connection *connection)
{
	struct rt_stream *stream = &connection->stream;
	if (!connection->bytes)
		return stalled(connection, 0);
	size_t unsent = connection->size - connection->done;
	if (!unsent && !connection->file_left) {
		free(RT_TAKE(connection->bytes));
		rt_close_fd(&connection->file);
		connection->done = 0;
		connection->phase = RT_READING;
		restart_deadline(connection);
		return YIELD;
	}
	ssize_t sent =
		unsent ? rt_stream_write(stream, connection->bytes + connection->done, unsent)
		       : rt_stream_write_file(stream, connection->file, connection->file_offset,
					      connection->file_left);
	if (sent <= 0)
		return stalled(connection, sent);
	if (unsent) {
		connection->done += sent;
	} else {
		connection->file_offset += sent;
		connection->file_left -= sent;
	}
	restart_deadline(connection);
	return GO_ON;
}

void rt_connection_await(struct rt_connection *connection, void (*ready)(void *connection))
{
	connection->watch.ready = ready;
	struct rt_error *err = rt_loop_watch(connection->service->loop, &connection->watch,
					     connection->stream.awaited);
	if (err)
		rt_connection_refuse(connection, err);
}

static void advance(void *context)
{
	struct rt_connection *connection = context;
	enum step step = GO_ON;
	for (int i = 0; i < STEPS_PER_TURN && step == GO_ON; i++) {
		if (connection->phase == RT_READING)
			step = read_request(connection);
		else if (connection->phase == RT_SENDING)
			step = send_reply(connection);
		else
			step = refuse(connection, rt_error_new("the request got no answer"));
	}
	if (step == CLOSED)
		return;
	/* It goes on once a reply would fit: TLS may hold a request that no poll would see. */
	if (step != AWAIT_STREAM)
		connection->stream.awaited = POLLOUT;
	rt_connection_await(connection, advance);
}

void rt_connection_serve(struct rt_connection *connection)
{
	connection->phase = RT_READING;
	advance(connection);
}
