#include "serve/admission.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "proto/clock.h"
#include "proto/handshake.h"
#include "serve/log.h"
#include "serve/recordings/recordings.h"
#include "serve/wire/key_list.h"

enum {
	/* One more drives out the oldest, so callers who stall cannot keep others out. */
	MAX_STRANGERS = 128,
	/* Whoever floods the daemon must not flood its log. */
	COMPLAINT_GAP_NS = 1000000000,
};

void rt_admission_init(struct rt_admission *admission, struct rt_service *service)
{
	*admission = (struct rt_admission){.service = service};
	TAILQ_INIT(&admission->known);
	TAILQ_INIT(&admission->strangers);
}

static bool may_complain(struct rt_admission *admission)
{
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	if (now - admission->complained_ns < COMPLAINT_GAP_NS)
		return false;
	admission->complained_ns = now;
	return true;
}

static void turn_away(struct rt_connection *connection, struct rt_error *why)
{
	if (may_complain(connection->admission))
		rt_log(LOG_WARNING, "refused a connection: %s", rt_error_message(why));
	rt_connection_refuse(connection, why);
}

/* If the connection is one too many, it is closed. */
static bool is_within_limit(struct rt_connection *connection)
{
	const struct rt_owner *owner = &connection->caller.owner;
	uint64_t limit = connection->service->config.max_connections;
	uint64_t count = 0;
	const struct rt_connection *other;
	TAILQ_FOREACH(other, &connection->admission->known, link)
	count += rt_owner_equal(&other->caller.owner, owner);
	if (count <= limit)
		return true;
	turn_away(connection,
		  rt_error_coded(EAGAIN,
				 "%s has %" PRIu64 " connections open, which is the limit; close "
				 "some, or have 'max_connections' raised",
				 rt_owner_name(owner).text, limit));
	return false;
}

static void hand_to_recordings(struct rt_connection *connection)
{
	struct rt_recordings *recordings = connection->service->recordings;
	struct rt_caller caller = connection->caller;
	int fd = rt_take_fd(&connection->stream.fd);
	rt_connection_close(connection);
	rt_recordings_take_agent(recordings, fd, &caller);
}

static bool has_greeted(const struct rt_connection *connection, uint64_t deadline_ns)
{
	uint32_t first = 0;
	return connection->phase == RT_ARRIVING &&
	       rt_await_until(connection->stream.fd, POLLIN, deadline_ns) &&
	       recv(connection->stream.fd, &first, sizeof(first), MSG_PEEK) > 0 &&
	       first == RT_HANDSHAKE_MAGIC;
}

void rt_admission_catch_up(struct rt_admission *admission, uint64_t deadline_ns)
{
	for (struct rt_connection *at = TAILQ_FIRST(&admission->known), *next; at; at = next) {
		next = TAILQ_NEXT(at, link);
		if (has_greeted(at, deadline_ns))
			hand_to_recordings(at);
	}
}

/* An agent writes its greeting in one piece, so fewer bytes than its magic are a client's. */
static void tell_agent_from_client(void *context)
{
	struct rt_connection *connection = context;
	uint32_t first = 0;
	ssize_t got = recv(connection->stream.fd, &first, sizeof(first), MSG_PEEK);
	bool silent = got < 0 && errno == EAGAIN;
	connection->stream.awaited = POLLIN;
	/* With those before it, as an agent's greetings must keep their order. */
	if (first == RT_HANDSHAKE_MAGIC)
		rt_admission_catch_up(connection->admission, 0);
	else if (!connection->watch.ready && !is_within_limit(connection))
		return;
	else if (silent)
		rt_connection_await(connection, tell_agent_from_client);
	else if (connection->caller.is_stray)
		turn_away(connection, rt_stray_refusal(&connection->caller));
	else
		rt_connection_serve(connection);
}

static bool judge_caller(void *context, const struct rt_key *key)
{
	struct rt_connection *connection = context;
	connection->key = *key;
	if (rt_enrolled_find(&connection->admission->keys, key))
		return true;
	if (may_complain(connection->admission))
		rt_log(LOG_WARNING, "refused the key %s, which is not enrolled",
		       rt_key_format(key).text);
	return false;
}

static void shake_hands(void *context)
{
	struct rt_connection *connection = context;
	struct rt_admission *admission = connection->admission;
	ssize_t result = rt_stream_handshake(&connection->stream);
	if (result < 0 && errno == EAGAIN) {
		rt_connection_await(connection, shake_hands);
		return;
	}
	const struct rt_enrolled_key *enrolled =
		rt_enrolled_find(&admission->keys, &connection->key);
	if (result <= 0 || !enrolled) {
		rt_connection_close(connection);
		return;
	}
	connection->caller = enrolled->caller;
	connection->phase = RT_READING;
	TAILQ_REMOVE(&admission->strangers, connection, link);
	connection->list = &admission->known;
	TAILQ_INSERT_TAIL(&admission->known, connection, link);
	if (is_within_limit(connection))
		rt_connection_serve(connection);
}

static void admit_from_network(struct rt_connection *connection)
{
	struct rt_admission *admission = connection->admission;
	size_t count = 0;
	const struct rt_connection *stranger;
	TAILQ_FOREACH(stranger, &admission->strangers, link)
	count++;
	if (count > MAX_STRANGERS)
		rt_connection_close(TAILQ_FIRST(&admission->strangers));
	struct rt_error *err = rt_stream_secure(&connection->stream, &admission->host, true,
						judge_caller, connection);
	if (err) {
		rt_log_error(LOG_ERR, err);
		rt_connection_close(connection);
	} else {
		shake_hands(connection);
	}
}

void rt_admit(struct rt_admission *admission, int fd, bool over_network)
{
	struct rt_service *service = admission->service;
	struct rt_connection *connection = rt_connection_new(
		service, over_network ? &admission->strangers : &admission->known, fd);
	if (!connection)
		return;
	connection->admission = admission;
	if (over_network) {
		admit_from_network(connection);
		return;
	}
	struct rt_error *err = rt_caller_of_socket(fd, service->config.admin_group,
						   &admission->dynamic_users, &connection->caller);
	if (err)
		turn_away(connection, err);
	else
		tell_agent_from_client(connection);
}

static void review(struct rt_connection *connection)
{
	struct rt_caller *caller = &connection->caller;
	if (!connection->stream.session) {
		caller->sees_all = rt_peer_sees_all(connection->stream.fd,
						    connection->service->config.admin_group);
		return;
	}
	const struct rt_enrolled_key *enrolled =
		rt_enrolled_find(&connection->admission->keys, &connection->key);
	if (enrolled && rt_owner_equal(&enrolled->caller.owner, &caller->owner)) {
		*caller = enrolled->caller;
		return;
	}
	rt_log(LOG_NOTICE, "closed a connection of the revoked key %s",
	       rt_key_format(&connection->key).text);
	rt_connection_refuse(connection, rt_error_coded(EKEYREVOKED, "your key has been revoked"));
}

void rt_admission_review(struct rt_admission *admission)
{
	for (struct rt_connection *next = TAILQ_FIRST(&admission->known); next;) {
		struct rt_connection *connection = next;
		next = TAILQ_NEXT(connection, link);
		review(connection);
	}
}

void rt_admission_close(struct rt_admission *admission)
{
	for (struct rt_connection *connection;
	     (connection = TAILQ_FIRST(&admission->known) ?: TAILQ_FIRST(&admission->strangers));) {
		rt_connection_close(connection);
	}
	rt_identity_close(&admission->host);
	rt_vector_free(&admission->keys);
	rt_map_free(&admission->dynamic_users);
}
