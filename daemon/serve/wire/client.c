#include "serve/wire/client.h"

#include <errno.h>
#include <signal.h>

#include "proto/handshake.h"
#include "serve/wire/address.h"
#include "serve/wire/framing.h"
#include "serve/wire/keyring.h"
#include "serve/wire/stream.h"

enum {
	PATIENCE_S = 60
};

struct rt_client {
	/* The host, or the socket. */
	const char *name;
	struct rt_stream stream;

	struct rt_keyring keyring;
	struct rt_identity identity;
	/* NULL while enrolling with a new host. */
	const struct rt_listed_key *pinned;
	struct rt_key offered;
	bool wrong_host;
	/* What to put back, if `stream` has TLS. */
	struct sigaction on_broken_pipe;
};

const char *rt_client_socket_name(void)
{
	const char *name = getenv(RT_SOCKET_VARIABLE);
	return name && *name ? name : RT_DEFAULT_SOCKET;
}

/* Gives 0 or an errno value. */
static int connect_to(struct rt_client *client, const struct sockaddr *address, socklen_t length)
{
	RT_CLEANUP(rt_close_fd) int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const struct timeval patience = {.tv_sec = PATIENCE_S};
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
	    connect(fd, address, length) < 0)
		return errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
	client->stream.fd = rt_take_fd(&fd);
	return 0;
}

static struct rt_error *connect_locally(struct rt_client *client)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(client->name, &address);
	int failure =
		length ? connect_to(client, (struct sockaddr *)&address, length) : ENAMETOOLONG;
	if (!failure)
		return NULL;
	return rt_error_advise(
		rt_error_system(failure, "cannot reach ringtraced at %s", client->name),
		"start it, or set " RT_SOCKET_VARIABLE " to its socket");
}

/* Explains a `result` of the stream that is 0 or less. It has no code that a Failure could have. */
static struct rt_error *broken(const struct rt_client *client, ssize_t result)
{
	int code = result ? errno : ECONNRESET;
	if (client->wrong_host)
		return rt_error_new(
			"%s has the key %s, which is not the one pinned at %s:%u; if its "
			"administrator confirms the change, remove that line and enrol again",
			client->name, rt_key_format(&client->offered).text,
			client->keyring.hosts_path, client->pinned->line);
	if (code == EKEYREJECTED)
		return rt_error_new("%s does not accept your key; 'ringtrace enrol %s' prints the "
				    "command for its administrator",
				    client->name, client->name);
	if (code == EAGAIN)
		return rt_error_new("ringtraced at %s has not answered for %d s", client->name,
				    PATIENCE_S);
	if (code == ECONNRESET)
		return rt_error_coded(code, "ringtraced at %s closed the connection", client->name);
	return rt_error_system(code, "cannot talk to ringtraced at %s", client->name);
}

static bool judge_host(void *context, const struct rt_key *key)
{
	struct rt_client *client = context;
	client->offered = *key;
	client->wrong_host = client->pinned && !rt_key_equal(key, &client->pinned->key);
	return !client->wrong_host;
}

static struct rt_error *connect_remotely(struct rt_client *client, bool enrolling)
{
	RT_TRY(rt_address_parse(client->name, &(struct rt_address){0}));
	RT_TRY(rt_keyring_open(&client->keyring, enrolling));
	client->pinned = rt_keyring_find(&client->keyring, client->name);
	if (!client->pinned && !enrolling)
		return rt_error_new("the key of %s is not known; run 'ringtrace enrol %s'",
				    client->name, client->name);
	RT_TRY(rt_identity_open(&client->identity, client->keyring.key_path, enrolling));

	RT_CLEANUP(freeaddrinfo_at) struct addrinfo *addresses = NULL;
	RT_TRY(rt_address_resolve(client->name, &addresses));
	int failure = EHOSTUNREACH;
	for (const struct addrinfo *at = addresses; at && failure; at = at->ai_next)
		failure = connect_to(client, at->ai_addr, at->ai_addrlen);
	if (failure)
		return rt_error_advise(rt_error_system(failure, "cannot reach %s", client->name),
				       "check that its ringtraced has 'listen' set to that port");
	RT_TRY(rt_stream_secure(&client->stream, &client->identity, false, judge_host, client));
	sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &client->on_broken_pipe);
	ssize_t result = TEMP_FAILURE_RETRY(rt_stream_handshake(&client->stream));
	return result > 0 ? NULL : broken(client, result);
}

static struct rt_error *open_client(const char *host, bool enrolling, struct rt_client **out)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = calloc(1, sizeof(*client));
	if (!client)
		return rt_error_no_memory();
	client->name = host ?: rt_client_socket_name();
	client->stream.fd = -1;
	RT_TRY(host ? connect_remotely(client, enrolling) : connect_locally(client));
	*out = RT_TAKE(client);
	return NULL;
}

struct rt_error *rt_client_open(const char *host, struct rt_client **out)
{
	return open_client(host, false, out);
}

struct rt_error *rt_client_enrol(const char *host, struct rt_key *own_key, struct rt_key *host_key)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(open_client(host, true, &client));
	*own_key = client->identity.key;
	*host_key = client->offered;
	return client->pinned ? NULL
			      : rt_key_list_append(client->keyring.hosts_path, host, host_key);
}

void rt_client_close(struct rt_client *client)
{
	if (client->stream.session)
		sigaction(SIGPIPE, &client->on_broken_pipe, NULL);
	rt_stream_close(&client->stream);
	rt_identity_close(&client->identity);
	rt_keyring_close(&client->keyring);
	free(client);
}

int rt_client_take_socket(struct rt_client *client)
{
	return rt_take_fd(&client->stream.fd);
}

struct rt_error *rt_client_send(struct rt_client *client, Rt__Request *request)
{
	request->version = RT__SERVICE_VERSION__SERVICE_VERSION_CURRENT;
	RT_CLEANUP(rt_free) uint8_t *bytes = NULL;
	size_t size;
	RT_TRY(rt_wire_pack(&request->base, &bytes, &size));
	for (size_t sent = 0; sent < size;) {
		ssize_t result = TEMP_FAILURE_RETRY(
			rt_stream_write(&client->stream, bytes + sent, size - sent));
		/* A daemon that hangs up says why first, and that is still to be read. */
		if (result < 0 && (errno == EPIPE || errno == ECONNRESET))
			break;
		if (result <= 0)
			return broken(client, result);
		sent += result;
	}
	return NULL;
}

struct rt_error *rt_client_read(struct rt_client *client, void *bytes, size_t size)
{
	for (size_t have = 0; have < size;) {
		ssize_t result = TEMP_FAILURE_RETRY(
			rt_stream_read(&client->stream, (char *)bytes + have, size - have));
		if (result <= 0)
			return broken(client, result);
		have += result;
	}
	return NULL;
}

struct rt_error *rt_client_receive(struct rt_client *client, Rt__Request__KindCase kind,
				   Rt__Response **response)
{
	uint32_t size;
	RT_TRY(rt_client_read(client, &size, RT_PREFIX_BYTES));
	if (size > RT_MAX_RESPONSE_BYTES)
		return rt_error_new(
			"%s announces an answer of %u bytes, which is past the limit; it "
			"may not be ringtraced",
			client->name, size);
	RT_CLEANUP(rt_free) uint8_t *bytes = malloc(size + 1);
	if (!bytes)
		return rt_error_no_memory();
	RT_TRY(rt_client_read(client, bytes, size));
	RT_CLEANUP(rt_wire_free) Rt__Response *answer = NULL;
	struct rt_error *err = rt_wire_unpack(&rt__response__descriptor, bytes, size, &answer);
	if (err)
		return rt_error_wrap(err, "cannot read the answer of %s", client->name);
	if (answer->kind_case == RT__RESPONSE__KIND_FAILURE)
		return rt_error_coded((int)answer->failure->code, "%s", answer->failure->message);
	if ((int)answer->kind_case != (int)kind)
		return rt_error_new("%s answered another request than the one it was sent",
				    client->name);
	*response = RT_TAKE(answer);
	return NULL;
}

struct rt_error *rt_client_call(struct rt_client *client, Rt__Request *request,
				Rt__Response **response)
{
	RT_TRY(rt_client_send(client, request));
	return rt_client_receive(client, request->kind_case, response);
}
