#include "e2e/service/daemon.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "proto/handshake.h"
#include "support/files.h"

enum {
	PATIENCE_MS = 60 * 1000
};

struct rt_test_daemon *rt_daemon_prepare(const char *config)
{
	struct rt_test_daemon *daemon = rt_test_keep(malloc(sizeof(*daemon)));
	*daemon = (struct rt_test_daemon){
		.socket = rt_test_path("socket"),
		.store = rt_test_path("store"),
		.config = rt_test_path("ringtraced.conf"),
		.keys = rt_test_path("keys"),
		.log = rt_test_path("log"),
		.notifications = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0),
	};
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(rt_test_path("notify"), &address);
	cr_assert(length && !bind(daemon->notifications, (struct sockaddr *)&address, length));
	rt_test_write_text(daemon->config, config);
	rt_test_write_text(daemon->log, "");
	setenv(RT_SOCKET_VARIABLE, daemon->socket, 1);
	/* As under systemd, so that the log has priorities. */
	setenv("JOURNAL_STREAM", "0:0", 1);
	setenv("XDG_CONFIG_HOME", rt_test_scratch(), 1);
	cr_assert(!mkdir(rt_test_path("tmp"), 0700));
	setenv("TMPDIR", rt_test_path("tmp"), 1);
	return daemon;
}

void rt_daemon_launch(struct rt_test_daemon *daemon)
{
	const char *const *shell =
		RT_ARGV("/bin/sh", "-c", "exec \"$@\" >>\"$0\" 2>&1", daemon->log, "env",
			rt_test_format("NOTIFY_SOCKET=%s", rt_test_path("notify")));
	const char *const *command = RT_ARGV(RT_RINGTRACED, "--config", daemon->config, "--socket",
					     daemon->socket, "--store", daemon->store);
	daemon->process =
		rt_test_start(rt_test_join(rt_test_join(shell, daemon->wrapper), command));
	rt_daemon_await(daemon, "READY=1");
}

struct rt_test_daemon *rt_daemon_start(const char *config)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare(config);
	rt_daemon_launch(daemon);
	return daemon;
}

static void await_input(const struct rt_test_daemon *daemon, int fd, const char *awaited)
{
	struct pollfd watched[] = {{fd, POLLIN, 0},
				   {pidfd_open(rt_test_pid(daemon->process), 0), POLLIN, 0}};
	TEMP_FAILURE_RETRY(poll(watched, 2, PATIENCE_MS));
	close(watched[1].fd);
	cr_assert(watched[0].revents, "no \"%s\" from ringtraced:\n%s", awaited,
		  rt_daemon_log(daemon));
}

void rt_daemon_await(struct rt_test_daemon *daemon, const char *state)
{
	char text[256];
	do {
		await_input(daemon, daemon->notifications, state);
		memset(text, 0, sizeof(text));
		cr_assert(read(daemon->notifications, text, sizeof(text) - 1) > 0);
	} while (strncmp(text, state, strlen(state)) != 0);
}

void rt_daemon_await_log(const struct rt_test_daemon *daemon, const char *text)
{
	int changes = inotify_init1(IN_CLOEXEC);
	cr_assert(inotify_add_watch(changes, daemon->log, IN_MODIFY) >= 0);
	while (!strstr(rt_daemon_log(daemon), text)) {
		await_input(daemon, changes, text);
		char events[4096];
		cr_assert(read(changes, events, sizeof(events)) > 0);
	}
	close(changes);
}

void rt_daemon_reload(struct rt_test_daemon *daemon)
{
	cr_assert(!kill(rt_test_pid(daemon->process), SIGHUP));
	rt_daemon_await(daemon, "RELOADING=1");
	rt_daemon_await(daemon, "READY=1");
}

void rt_daemon_stop(struct rt_test_daemon *daemon, int signal)
{
	cr_assert(!kill(rt_test_pid(daemon->process), signal));
	int status = rt_test_finish(daemon->process).status;
	cr_expect(signal != SIGTERM || status == 0, "ringtraced ended with %d:\n%s", status,
		  rt_daemon_log(daemon));
}

const char *rt_daemon_log(const struct rt_test_daemon *daemon)
{
	return rt_test_read_file(daemon->log, NULL);
}
