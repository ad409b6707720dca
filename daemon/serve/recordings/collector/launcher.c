#include "serve/recordings/collector/launcher.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include "proto/control.pb-c.h"
#include "serve/wire/packet.h"

void rt_launcher_take(struct rt_launcher *launcher, int fd, int poll_fd)
{
	if (launcher->fd < 0 &&
	    epoll_ctl(poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0)
		launcher->fd = fd;
	else
		close(fd);
}

void rt_launcher_dispatch(struct rt_launcher *launcher, int poll_fd)
{
	if (launcher->fd < 0 || launcher->has_left)
		return;
	RT_CLEANUP(rt_wire_free) Rt__LauncherAsk *ask = NULL;
	RT_CLEANUP(rt_close_fd) int unwanted = -1;
	struct rt_error *err =
		rt_packet_receive(launcher->fd, &rt__launcher_ask__descriptor, &ask, &unwanted);
	if (err) {
		launcher->has_left = true;
		shutdown(launcher->fd, SHUT_RDWR);
		epoll_ctl(poll_fd, EPOLL_CTL_DEL, launcher->fd, NULL);
		rt_error_free(err);
	} else if (ask && ask->kind == RT__LAUNCHER_ASK__KIND__FINISH) {
		launcher->wants_finish = true;
		launcher->is_whole = ask->is_whole;
		launcher->command_end =
			(struct rt_command_end){(int)ask->wait_status, ask->mean_queued_ns};
	} else if (ask) {
		launcher->wants_status = true;
	}
}

/* The launcher waits for an answer or a hang-up. It can do without a notice. */
static void send_news(const struct rt_launcher *launcher, const Rt__LauncherNews *news)
{
	struct rt_error *err = rt_packet_send(launcher->fd, &news->base, -1);
	if (err && news->kind != RT__LAUNCHER_NEWS__KIND__NOTICE)
		shutdown(launcher->fd, SHUT_RDWR);
	rt_error_free(err);
}

void rt_launcher_tell(const struct rt_launcher *launcher, const char *text)
{
	Rt__LauncherNews news = RT__LAUNCHER_NEWS__INIT;
	news.kind = RT__LAUNCHER_NEWS__KIND__NOTICE;
	news.notice = (char *)text;
	send_news(launcher, &news);
}

void rt_launcher_send_status(struct rt_launcher *launcher, struct rt_collector_status status)
{
	Rt__LauncherNews news = RT__LAUNCHER_NEWS__INIT;
	news.kind = RT__LAUNCHER_NEWS__KIND__STATUS;
	news.processes = status.processes;
	news.running = status.running;
	news.running_with_hooks = status.running_with_hooks;
	news.running_pid = status.running_pid;
	send_news(launcher, &news);
	launcher->wants_status = false;
}

void rt_launcher_send_outcome(const struct rt_launcher *launcher, struct rt_outcome outcome)
{
	Rt__LauncherNews news = RT__LAUNCHER_NEWS__INIT;
	news.kind = RT__LAUNCHER_NEWS__KIND__OUTCOME;
	news.events = outcome.written.events;
	news.lost_events = outcome.written.lost_events;
	news.expired_events = outcome.written.expired_events;
	news.bytes = outcome.written.bytes;
	news.compilations = outcome.written.compilations;
	news.lost_compilations = outcome.written.lost_compilations;
	news.choice_failed = outcome.choice_failed;
	send_news(launcher, &news);
}
