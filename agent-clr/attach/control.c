#include "agent-clr/attach/control.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent-clr/attach/session.h"
#include "agent-clr/attach/stacks.h"
#include "agent-clr/runtime.h"
#include "agent-native/attach.h"
#include "agent-native/managed/managed.h"
#include "proto/control.h"
#include "proto/handshake.h"

enum {
	/* How often a recording is looked after. Between recordings the thread never wakes. */
	WATCH_MS = 50,
	CLIENT_PATIENCE_SECONDS = 2,
	MOST_TRIES = 1000,
	RETRY_MICROSECONDS = 1000,
};

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static int listener = -1, client = -1;
static bool has_thread;
/* From the start of a recording until the writer has let go of its ring. */
static bool is_watching;

static bool name_socket(void)
{
	const char *folder = getenv("TMPDIR");
	struct stat space;
	return stat("/proc/self/ns/pid", &space) == 0 &&
	       (size_t)snprintf(address.sun_path, sizeof(address.sun_path),
				"%s/" RT_CONTROL_SOCKET_FORMAT, folder && *folder ? folder : "/tmp",
				space.st_ino, getpid()) < sizeof(address.sun_path);
}

static bool open_socket(void)
{
	int fd = name_socket() ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;
	if (fd < 0)
		return false;
	/* A killed process with the same id may have left one. */
	unlink(address.sun_path);
	/* The file takes its mode from the socket, so it is never open to others. */
	if (fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		listener = fd;
	else
		close(fd);
	return listener >= 0;
}

static void reply(uint32_t kind, int error, const char *name)
{
	struct rt_control_reply message;
	message.kind = kind;
	message.error = error;
	size_t length = strnlen(name, sizeof(message.name) - 1);
	*(char *)mempcpy(message.name, name, length) = '\0';
	/* Or a client that does not read would be waited for again and again. */
	if (send(client, &message, offsetof(struct rt_control_reply, name) + length + 1,
		 MSG_NOSIGNAL) < 0)
		shutdown(client, SHUT_RDWR);
}

static void tell_client(enum rt_remark_kind kind, const char *name)
{
	reply(kind, 0, name);
}

static bool should_retry(int error, int *tries)
{
	return error == EAGAIN && ++*tries < MOST_TRIES && usleep(RETRY_MICROSECONDS) == 0;
}

static void detach_writer(void)
{
	for (int tries = 0; should_retry(rt_agent_detach(0), &tries);)
		;
}

static void look_after_recording(void)
{
	if (rt_session_is_recorded()) {
		rt_session_tend();
		return;
	}
	rt_session_close();
	is_watching = rt_agent_is_recording();
	if (!is_watching)
		detach_writer();
}

static int start_writer(const struct rt_control_request *request)
{
	int error, tries = 0;
	do
		error = rt_agent_attach(request->socket_name, request->settings);
	while (should_retry(error, &tries));
	return error;
}

static void conclude(int error)
{
	reply(RT_REPLY_DONE, error, "");
}

static bool is_sound(const struct rt_control_request *request, ssize_t size)
{
	return size == sizeof(*request) && request->version == RT_CONTROL_VERSION;
}

static int obey(struct rt_control_request *request, ssize_t size)
{
	if (!is_sound(request, size))
		return EPROTO;
	request->socket_name[sizeof(request->socket_name) - 1] = '\0';
	request->settings[sizeof(request->settings) - 1] = '\0';
	request->choice[sizeof(request->choice) - 1] = '\0';
	if (request->order == RT_ORDER_SETTLE)
		return 0;
	int error = rt_session_take_over();
	if (error)
		return error;
	switch (request->order) {
	case RT_ORDER_SURVEY:
		rt_session_survey(request->choice, tell_client);
		return 0;
	case RT_ORDER_START:
		error = start_writer(request);
		is_watching |= !error;
		return error;
	case RT_ORDER_INSTRUMENT:
		is_watching = true;
		return rt_session_open(request->choice);
	default:
		return EPROTO;
	}
}

static void serve_client(void)
{
	static struct rt_control_request request;
	static const struct timeval patience = {.tv_sec = CLIENT_PATIENCE_SECONDS};
	client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (client < 0) {
		/* Out of descriptors: the client still waits, and must not make us spin. */
		poll(NULL, 0, WATCH_MS);
		return;
	}
	setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	ssize_t size = recv(client, &request, sizeof(request), MSG_TRUNC);
	if (is_sound(&request, size) && request.order == RT_ORDER_STACKS)
		rt_stacks_serve(client, conclude);
	else
		conclude(obey(&request, size));
	close(client);
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "ringtrace");
	for (;;) {
		struct pollfd waiting = {.fd = listener, .events = POLLIN};
		poll(&waiting, 1, is_watching ? WATCH_MS : -1);
		if (is_watching)
			look_after_recording();
		if (waiting.revents)
			serve_client();
	}
	return unused;
}

/* Only the runtime's diagnostics thread comes here. */
void rt_control_start(void)
{
	pthread_t thread;
	if (!has_thread && (listener >= 0 || open_socket()))
		has_thread = rt_runtime_start_thread(&thread, serve, NULL);
}

rt_hresult rt_on_attach(void *self, struct rt_unknown *info)
{
	(void)self;
	if (!rt_runtime_connect(info))
		return RT_E_NOINTERFACE;
	if (open_socket())
		return RT_S_OK;
	rt_runtime = NULL;
	return RT_E_CANCEL_ACTIVATION;
}

rt_hresult rt_on_attach_complete(void)
{
	rt_control_start();
	return RT_S_OK;
}

rt_hresult rt_on_shutdown(void)
{
	rt_session_shut_down();
	if (listener >= 0)
		unlink(address.sun_path);
	return RT_S_OK;
}
