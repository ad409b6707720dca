/* Runs ringtraced in the foreground, on a scratch socket and store. */
#pragma once

#include "support/command.h"
#include "support/json.h"

struct rt_test_daemon {
	const char *socket, *store, *config, *keys, *log;
	/* Set it before rt_daemon_launch() to run the daemon under another command. */
	const char *const *wrapper;
	struct rt_test_process *process;
	/* Where it tells what it would tell systemd. */
	int notifications;
};

/*
 * Chooses the paths and writes the config, which may be empty. It sets RINGTRACE_SOCKET,
 * XDG_CONFIG_HOME and TMPDIR to scratch places, for all that the test runs.
 */
struct rt_test_daemon *rt_daemon_prepare(const char *config);

/* Starts it, for the first time or again, and waits until it is ready. */
void rt_daemon_launch(struct rt_test_daemon *daemon);

/* Both of those. */
struct rt_test_daemon *rt_daemon_start(const char *config);

/* Waits for a notification that starts with `state`, such as "WATCHDOG=1". */
void rt_daemon_await(struct rt_test_daemon *daemon, const char *state);

/* Waits until its log has `text`. */
void rt_daemon_await_log(const struct rt_test_daemon *daemon, const char *text);

/* Sends SIGHUP, and waits until it has been dealt with. */
void rt_daemon_reload(struct rt_test_daemon *daemon);

/* Waits for it to end. After SIGTERM it must have succeeded. */
void rt_daemon_stop(struct rt_test_daemon *daemon, int signal);

const char *rt_daemon_log(const struct rt_test_daemon *daemon);

#define RT_RUN(...) rt_test_run(RT_ARGV(RT_RINGTRACE, __VA_ARGS__))

/* Runs a command of ringtrace with --json, which must succeed. */
#define RT_ASK(...) rt_test_json_parse(rt_test_output(RT_ARGV(RT_RINGTRACE, __VA_ARGS__, "--json")))
