#include "cli/top/top_feed.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cli/messages.h"
#include "cli/recording/attach.h"
#include "instrument/procfs.h"

/* The first byte of what the attacher sends. */
enum news {
	NEWS_NONE = 0,
	NEWS_NOTICE = 'n',
	NEWS_BEGUN = 'b',
	NEWS_FAILURE = 'f',
};

enum {
	MOST_NEWS_BYTES = 4096
};

/* The attacher's socket is its stdout, as those who tell have no context. */
static void send_news(enum news kind, const char *text)
{
	char packet[MOST_NEWS_BYTES];
	snprintf(packet, sizeof(packet), "%c%s", kind, text);
	send(STDOUT_FILENO, packet, strlen(packet), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void send_notice(const char *text)
{
	send_news(NEWS_NOTICE, text);
}

static void send_begun(void)
{
	send_news(NEWS_BEGUN, "");
}

/* In a group of its own, so that it goes on draining while `top` is suspended. */
static _Noreturn void be_attacher(pid_t parent, pid_t pid, int socket,
				  const struct rt_recording_settings *settings)
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent || dup2(socket, STDOUT_FILENO) < 0)
		_exit(1);
	close(socket);
	struct rt_error *err = rt_attach_unstored(pid, settings, send_notice, send_begun);
	if (err)
		send_news(NEWS_FAILURE, rt_error_message(err));
	_exit(err != NULL);
}

/* Takes one piece of news, and keeps it if it is a notice. */
static struct rt_error *hear_attacher(struct rt_top_feed *feed, int flags, enum news *kind)
{
	char packet[MOST_NEWS_BYTES + 1] = "";
	TEMP_FAILURE_RETRY(recv(feed->attacher_fd, packet, MOST_NEWS_BYTES, flags));
	*kind = (unsigned char)packet[0];
	if (*kind == NEWS_FAILURE)
		return rt_error_new("%s", packet + 1);
	if (*kind != NEWS_NOTICE)
		return NULL;
	RT_CLEANUP(rt_free) char *text = strdup(packet + 1);
	RT_TRY(text ? RT_VECTOR_PUSH(&feed->notices, text) : rt_error_no_memory());
	text = NULL;
	return NULL;
}

static struct rt_error *attach(struct rt_top_feed *feed,
			       const struct rt_recording_settings *settings)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return rt_error_system(errno, "cannot make a socket");
	feed->attacher_fd = ends[0];
	pid_t parent = getpid(), child = fork();
	if (child == 0) {
		close(ends[0]);
		be_attacher(parent, feed->pid, ends[1], settings);
	}
	close(ends[1]);
	if (child < 0)
		return rt_error_system(errno, "cannot start a process to attach");
	feed->attacher = child;
	enum news kind = NEWS_NOTICE;
	while (kind == NEWS_NOTICE)
		RT_TRY(hear_attacher(feed, 0, &kind));
	if (kind != NEWS_BEGUN)
		return rt_error_new("process %d could not be attached to", feed->pid);
	char name[16];
	snprintf(name, sizeof(name), "%d", child);
	return rt_live_open(name, &feed->live);
}

/* A PID that the recording does not have is that of the recorder. */
static struct rt_error *join(struct rt_top_feed *feed, const struct rt_choice_options *choice)
{
	if (choice->only.count || choice->skip.count || choice->modules.count || choice->fast)
		return rt_error_new(
			"a recording is running already, and it decides what is traced; "
			"to show fewer functions, use --filter, as in --filter 'cart_*'");
	bool is_recorded = false;
	if (feed->pid)
		RT_TRY(rt_live_has_process(&feed->live, feed->pid, &is_recorded));
	feed->pid = is_recorded ? feed->pid : 0;
	return NULL;
}

struct rt_error *rt_top_feed_open(struct rt_top_feed *feed, const char *name,
				  const struct rt_recording_settings *settings)
{
	if (!rt_is_trace_id(name))
		rt_error_free(rt_parse_pid(name, &feed->pid));
	struct rt_error *err = rt_live_open(name, &feed->live);
	if (err && (!feed->pid || rt_error_code(err) != ENOENT))
		return err;
	bool is_absent = err;
	rt_error_free(err);
	RT_TRY(is_absent ? attach(feed, settings) : join(feed, &settings->choice));
	feed->pid_fd = feed->pid ? pidfd_open(feed->pid, 0) : -1;
	if (feed->pid && feed->pid_fd < 0)
		return rt_error_system(errno, "cannot watch process %d", feed->pid);
	return NULL;
}

void rt_top_feed_empty(struct rt_top_feed *feed)
{
	RT_VECTOR_EACH (bulletin, &feed->bulletins)
		free(bulletin->data);
	feed->bulletins.count = 0;
	feed->gathered_ns = 0;
}

void rt_top_feed_print_notices(struct rt_top_feed *feed)
{
	RT_VECTOR_EACH (notice, &feed->notices) {
		rt_print_note("%s", *notice);
		free(*notice);
	}
	feed->notices.count = 0;
}

void rt_top_feed_close(struct rt_top_feed *feed)
{
	rt_live_close(&feed->live);
	if (feed->attacher) {
		kill(feed->attacher, SIGTERM);
		TEMP_FAILURE_RETRY(waitpid(feed->attacher, NULL, 0));
	}
	rt_close_fd(&feed->attacher_fd);
	rt_close_fd(&feed->pid_fd);
	rt_top_feed_print_notices(feed);
	rt_vector_free(&feed->notices);
	rt_top_feed_empty(feed);
	rt_vector_free(&feed->bulletins);
}

static struct rt_error *ask(struct rt_top_feed *feed)
{
	Rt__BulletinsInquiry inquiry = RT__BULLETINS_INQUIRY__INIT;
	inquiry.pid = feed->pid;
	inquiry.since_ns = feed->until_ns;
	RT_CLEANUP(rt_wire_free) Rt__Answer *answer = NULL;
	RT_TRY(rt_live_ask(&feed->live, RT_INQUIRY(BULLETINS, bulletins, &inquiry), &answer));
	while (answer->more) {
		RT_TRY(RT_VECTOR_PUSH(&feed->bulletins, answer->bulletins->segment));
		answer->bulletins->segment = (ProtobufCBinaryData){0};
		RT_TRY(rt_live_next(&feed->live, &answer));
	}
	const Rt__BulletinsAnswer *last = answer->bulletins;
	if (last->is_whole)
		feed->gathered_ns += last->until_ns - feed->until_ns;
	else
		rt_top_feed_empty(feed);
	feed->until_ns = last->until_ns;
	feed->processes = last->processes;
	return NULL;
}

static bool has_died(const struct rt_top_feed *feed)
{
	return poll(&(struct pollfd){.fd = feed->pid_fd, .events = POLLIN}, 1, 0) > 0;
}

struct rt_error *rt_top_feed_gather(struct rt_top_feed *feed)
{
	for (enum news kind = NEWS_NOTICE; feed->attacher && kind == NEWS_NOTICE;)
		RT_TRY(hear_attacher(feed, MSG_DONTWAIT, &kind));
	struct rt_error *err = ask(feed);
	if (!has_died(feed))
		return err;
	rt_error_free(err);
	return rt_error_coded(ECONNRESET, "process %d has ended", feed->pid);
}
