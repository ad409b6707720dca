#include "serve/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#include "base/file_limit.h"
#include "proto/clock.h"
#include "serve/listener.h"
#include "serve/log.h"
#include "serve/recordings/recordings.h"
#include "serve/start_up_pages.h"

enum {
	NS_PER_US = 1000,
	/* For an agent that has connected as the daemon stops, and has yet to speak. */
	LAST_GREETING_NS = 100000000,
	/* Each pause is twice the last, as a look-up can hold up the loop. */
	FIRST_LOOK_UP_PAUSE_MS = 250,
	MOST_LOOK_UP_PAUSE_MS = 300000,
	NS_PER_MS = 1000000,
};

struct daemon {
	const struct rt_config_source *source;
	struct rt_service service;
	struct rt_admission admission;
	/* `network` is the one that the config names, which a reload may change. */
	RT_VECTOR(struct rt_listener *) listeners;
	struct rt_listener *network;
	struct rt_timer look_up;
	uint64_t look_up_pause_ms;
	struct rt_watch signals;
	struct rt_timer watchdog;
	uint64_t watchdog_us;
};

static void keep_path(const char *key, const char *old, char *fresh)
{
	if (strcmp(old, fresh) != 0)
		rt_log(LOG_WARNING, "%s stays %s until a restart", key, old);
	memcpy(fresh, old, RT_CONFIG_TEXT_BYTES);
}

static struct rt_error *listen_on(struct daemon *daemon, const char *address)
{
	rt_loop_cancel(daemon->service.loop, &daemon->look_up);
	rt_listener_close_at(&daemon->network);
	daemon->network = NULL;
	return *address ? rt_listen_on_network(&daemon->admission, address, &daemon->network)
			: NULL;
}

/* At boot the name servers may come later. Were we to fail, systemd would soon give up on us. */
static struct rt_error *listen_now_or_later(struct daemon *daemon)
{
	struct rt_error *err = listen_on(daemon, daemon->service.config.listen);
	if (!err || rt_error_code(err) != EAGAIN)
		return err;
	rt_log_error(LOG_WARNING, rt_error_advise(err, "it is served once it is found"));
	daemon->look_up_pause_ms =
		MIN(2 * daemon->look_up_pause_ms ?: FIRST_LOOK_UP_PAUSE_MS, MOST_LOOK_UP_PAUSE_MS);
	rt_loop_after(daemon->service.loop, &daemon->look_up, daemon->look_up_pause_ms * NS_PER_MS);
	return NULL;
}

static void look_up_again(void *daemon)
{
	rt_log_error(LOG_ERR, listen_now_or_later(daemon));
}

static struct rt_error *reload_config(struct daemon *daemon)
{
	struct rt_config *config = &daemon->service.config;
	struct rt_config fresh;
	RT_TRY(rt_config_load(daemon->source, &fresh));
	keep_path("socket", config->socket, fresh.socket);
	keep_path("store", config->store, fresh.store);
	struct rt_error *err =
		strcmp(fresh.listen, config->listen) ? listen_on(daemon, fresh.listen) : NULL;
	if (err)
		look_up_again(daemon);
	else
		*config = fresh;
	return err;
}

/* The keys are read even if the config is bad, so that no mistake in it holds up a revocation. */
static void reload(struct daemon *daemon)
{
	sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64,
		   rt_clock_ns(CLOCK_MONOTONIC) / NS_PER_US);
	struct rt_error *bad_config = reload_config(daemon);
	struct rt_error *bad_keys =
		rt_enrolled_read(&daemon->service.config, &daemon->admission.keys);
	if (bad_config)
		rt_log_error(LOG_ERR, rt_error_advise(bad_config, "the old config stays in force"));
	if (bad_keys)
		rt_log_error(LOG_ERR, rt_error_advise(bad_keys, "the old keys stay in force"));
	if (!bad_config && !bad_keys)
		rt_log(LOG_INFO, "reloaded");
	rt_admission_review(&daemon->admission);
	rt_store_expire(daemon->service.store);
	sd_notify(0, "READY=1");
}

static void on_signal(void *context)
{
	struct daemon *daemon = context;
	struct signalfd_siginfo received;
	if (read(daemon->signals.fd, &received, sizeof(received)) < 0)
		return;
	if (received.ssi_signo == SIGHUP)
		reload(daemon);
	else
		rt_loop_stop(daemon->service.loop);
}

static struct rt_error *watch_signals(struct daemon *daemon)
{
	sigset_t handled;
	sigemptyset(&handled);
	sigaddset(&handled, SIGHUP);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigprocmask(SIG_BLOCK, &handled, NULL);
	signal(SIGPIPE, SIG_IGN);
	daemon->signals.fd = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
	if (daemon->signals.fd < 0)
		return rt_error_system(errno, "cannot watch for signals");
	return rt_loop_watch(daemon->service.loop, &daemon->signals, POLLIN);
}

static void feed_watchdog(void *context)
{
	struct daemon *daemon = context;
	sd_notify(0, "WATCHDOG=1");
	rt_loop_after(daemon->service.loop, &daemon->watchdog, daemon->watchdog_us * NS_PER_US / 2);
}

static struct rt_error *open_listeners(struct daemon *daemon, int inherited)
{
	const struct rt_config *config = &daemon->service.config;
	RT_TRY(RT_VECTOR_RESERVE(&daemon->listeners, (size_t)inherited + 1));
	struct rt_listener **listeners = daemon->listeners.items;
	bool has_local = false;
	for (int i = 0; i < inherited; i++) {
		RT_TRY(rt_listen_on_inherited(&daemon->admission, SD_LISTEN_FDS_START + i,
					      &listeners[i]));
		has_local |= rt_listener_is_local(listeners[daemon->listeners.count++]);
	}
	if (!has_local) {
		RT_TRY(rt_listen_locally(&daemon->admission, config->socket,
					 &listeners[inherited]));
		daemon->listeners.count++;
	}
	return listen_now_or_later(daemon);
}

static void catch_up(struct rt_service *service)
{
	struct daemon *daemon = (void *)((char *)service - offsetof(struct daemon, service));
	RT_VECTOR_EACH (listener, &daemon->listeners)
		rt_listener_catch_up(*listener);
	rt_admission_catch_up(&daemon->admission, 0);
}

static struct rt_error *start(struct daemon *daemon)
{
	struct rt_service *service = &daemon->service;
	int inherited = sd_listen_fds(1);
	if (inherited < 0)
		return rt_error_system(-inherited, "cannot take the sockets that systemd passed");
	rt_raise_file_limit();
	service->catch_up = catch_up;
	service->started_ns = rt_clock_ns(CLOCK_MONOTONIC);
	RT_TRY(rt_loop_new(&service->loop));
	RT_TRY(watch_signals(daemon));
	RT_TRY(rt_config_load(daemon->source, &service->config));
	RT_TRY(rt_store_open(&service->config, service->loop, &service->store));
	RT_TRY(rt_enrolled_read(&service->config, &daemon->admission.keys));
	RT_TRY(open_listeners(daemon, inherited));
	RT_TRY(rt_recordings_open(service, &service->recordings));
	rt_release_start_up_pages();
	rt_log(LOG_INFO, "ringtraced " RT_VERSION " is ready, with the store %s",
	       service->config.store);
	sd_notify(0, "READY=1");
	if (sd_watchdog_enabled(1, &daemon->watchdog_us) > 0)
		feed_watchdog(daemon);
	return NULL;
}

static void stop(struct daemon *daemon)
{
	struct rt_service *service = &daemon->service;
	sd_notify(0, "STOPPING=1");
	if (service->recordings) {
		catch_up(service);
		rt_admission_catch_up(&daemon->admission,
				      rt_clock_ns(CLOCK_MONOTONIC) + LAST_GREETING_NS);
	}
	RT_VECTOR_EACH (listener, &daemon->listeners)
		rt_listener_close(*listener);
	rt_vector_free(&daemon->listeners);
	rt_listener_close_at(&daemon->network);
	if (service->recordings)
		rt_recordings_close(service->recordings);
	rt_admission_close(&daemon->admission);
	if (service->store)
		rt_store_close(service->store);
	if (service->loop)
		rt_loop_free(service->loop);
	rt_close_fd(&daemon->signals.fd);
}

struct rt_error *rt_daemon_run(const struct rt_config_source *source)
{
	RT_CLEANUP(stop)
	struct daemon daemon = {
		.source = source,
		.signals = {.fd = -1, .ready = on_signal, .context = &daemon},
		.look_up = {.due = look_up_again, .context = &daemon},
		.watchdog = {.due = feed_watchdog, .context = &daemon},
	};
	rt_admission_init(&daemon.admission, &daemon.service);
	RT_TRY(start(&daemon));
	return rt_loop_run(daemon.service.loop);
}
