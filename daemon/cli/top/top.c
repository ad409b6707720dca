#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>

#include "cli/command.h"
#include "cli/messages.h"
#include "cli/top/top_screen.h"
#include "cli/top/top_snapshot.h"
#include "proto/clock.h"

enum {
	SHORTEST_INTERVAL_NS = 50000000,
	USUAL_TEXT_ROWS = 20,
	NS_PER_MS = 1000000
};
static const uint64_t longest_interval_ns = 60000000000;

struct settings {
	struct rt_recording_settings recording;
	struct rt_top_order order;
	uint64_t interval_ns, count, most_rows;
	bool plain, json;
};

struct top {
	const struct settings *settings;
	char subject[RT_ID_BYTES + 32];
	struct rt_top_feed feed;
	struct rt_top_table table;
	/* NULL with no terminal. */
	struct rt_top_screen *screen;
	int signals;
	uint64_t shown;
	bool is_done;
};

static void top_close(struct top *top)
{
	rt_top_screen_close_at(&top->screen);
	rt_top_table_free(&top->table);
	rt_top_feed_close(&top->feed);
	rt_close_fd(&top->signals);
}

static struct rt_error *take_signals(struct top *top)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGWINCH);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	top->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return top->signals < 0 ? rt_error_system(errno, "cannot watch for signals") : NULL;
}

static struct rt_error *draw(struct top *top)
{
	size_t notices = top->feed.notices.count;
	return top->screen
		       ? rt_top_screen_draw(top->screen, &top->table,
					    notices ? top->feed.notices.items[notices - 1] : NULL)
		       : NULL;
}

static struct rt_error *print(struct top *top)
{
	const struct settings *settings = top->settings;
	const struct rt_top_snapshot snapshot = {
		top->subject, settings->order,
		settings->most_rows ?: (settings->json ? UINT64_MAX : USUAL_TEXT_ROWS)};
	rt_top_feed_print_notices(&top->feed);
	RT_TRY((settings->json ? rt_top_print_json : rt_top_print_text)(&top->table, &snapshot));
	return fflush(stdout) ? rt_error_system(errno, "cannot write the answer") : NULL;
}

static struct rt_error *show_interval(struct top *top)
{
	if (top->screen && rt_top_screen_is_paused(top->screen)) {
		rt_top_feed_empty(&top->feed);
		return NULL;
	}
	RT_TRY(rt_top_table_fill(&top->table, &top->feed));
	top->is_done |= ++top->shown == top->settings->count;
	return top->screen ? draw(top) : print(top);
}

static struct rt_error *take_keys(struct top *top)
{
	for (enum rt_top_key key; !top->is_done && (key = rt_top_screen_take_key(top->screen));) {
		top->is_done = key == RT_TOP_QUIT;
		RT_TRY(draw(top));
	}
	return NULL;
}

static struct rt_error *take_signal(struct top *top)
{
	struct signalfd_siginfo signal;
	if (read(top->signals, &signal, sizeof(signal)) <= 0)
		return NULL;
	top->is_done |= signal.ssi_signo != SIGWINCH;
	if (top->screen)
		rt_top_screen_resize();
	return draw(top);
}

/* Returns sooner if the process or the recording ends. */
static struct rt_error *attend_until(struct top *top, uint64_t deadline_ns)
{
	for (uint64_t now; !top->is_done && (now = rt_clock_ns(CLOCK_MONOTONIC)) < deadline_ns;) {
		struct pollfd sources[] = {
			{.fd = top->screen ? STDIN_FILENO : -1, .events = POLLIN},
			{.fd = top->feed.pid_fd, .events = POLLIN},
			{.fd = top->feed.live.fd, .events = POLLIN},
			{.fd = top->signals, .events = POLLIN},
		};
		poll(sources, RT_COUNT(sources), (int)howmany(deadline_ns - now, NS_PER_MS));
		top->is_done = sources[0].revents & (POLLHUP | POLLERR);
		if (sources[0].revents)
			RT_TRY(take_keys(top));
		RT_TRY(take_signal(top));
		if (sources[1].revents || sources[2].revents)
			break;
	}
	return NULL;
}

/* A long interval is gathered in equal steps. */
static struct rt_error *watch(struct top *top)
{
	const uint64_t steps = howmany(top->settings->interval_ns, RT_TOP_LONGEST_PAUSE_NS);
	RT_TRY(draw(top));
	for (uint64_t step = 0; !top->is_done; step++) {
		uint64_t asked_ns = rt_clock_ns(CLOCK_MONOTONIC);
		RT_TRY(rt_top_feed_gather(&top->feed));
		if (!top->feed.gathered_ns)
			step = 0;
		else if (step % steps == 0)
			RT_TRY(show_interval(top));
		RT_TRY(attend_until(top, asked_ns + top->settings->interval_ns / steps));
	}
	return NULL;
}

static struct rt_error *open_and_watch(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	RT_CLEANUP(top_close) struct top top = {settings, .feed = RT_TOP_FEED, .signals = -1};
	const char *name = invocation->operands[0];
	struct rt_error *err = rt_top_feed_open(&top.feed, name, &settings->recording);
	if (err && rt_error_code(err) == EINVAL)
		invocation->status = RT_EXIT_USAGE;
	RT_TRY(err);
	snprintf(top.subject, sizeof(top.subject), "%s %s", top.feed.pid ? "process" : "recording",
		 name);
	RT_TRY(take_signals(&top));
	const char *terminal = getenv("TERM");
	if (!settings->plain && !settings->json && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	    terminal && strcmp(terminal, "dumb") != 0)
		RT_TRY(rt_top_screen_open(top.subject, settings->order, &top.screen));
	err = watch(&top);
	if (!err || rt_error_code(err) != ECONNRESET)
		return err;
	rt_top_screen_close_at(&top.screen);
	top.screen = NULL;
	rt_print_error(err);
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (settings->interval_ns >= SHORTEST_INTERVAL_NS &&
	    settings->interval_ns <= longest_interval_ns)
		return open_and_watch(invocation);
	invocation->status = RT_EXIT_USAGE;
	return rt_error_new("--interval must be from 50ms to 60s, as in --interval 2s");
}

static const struct rt_option options[] = {
	{"sort", 0, RT_OPTION_CHOICE, offsetof(struct settings, order.column),
	 "self|total|calls|p50|p99|name", "the order of the rows", "self"},
	{"filter", 0, RT_OPTION_TEXT, offsetof(struct settings, order.filter), "TEXT",
	 .help = "show only names that hold TEXT, or match it as a GLOB"},
	{"interval", 0, RT_OPTION_PERIOD, offsetof(struct settings, interval_ns), "TIME",
	 "how much time each table covers", "500ms"},
	{"count", 'n', RT_OPTION_COUNT, offsetof(struct settings, count), "N",
	 .help = "end after N tables"},
	{0},
};

static const struct rt_option snapshot_options[] = {
	{"plain", 0, RT_OPTION_FLAG, offsetof(struct settings, plain),
	 .help = "print one table after another, even on a terminal"},
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json),
	 .help = "print each table as a JSON value on one line"},
	{"top", 0, RT_OPTION_COUNT, offsetof(struct settings, most_rows), "N",
	 .help = "print only the first N rows; by default 20, and all in JSON"},
	{0},
};

static const struct rt_option attaching_options[] = {
	{"only", 0, RT_OPTION_TEXTS, offsetof(struct rt_recording_settings, choice.only), "GLOB",
	 .help = "trace only these functions"},
	{"skip", 0, RT_OPTION_TEXTS, offsetof(struct rt_recording_settings, choice.skip), "GLOB",
	 .help = "do not trace these functions"},
	{"module", 0, RT_OPTION_TEXTS, offsetof(struct rt_recording_settings, choice.modules),
	 "GLOB", .help = "trace only these native modules; in .NET, these assemblies too"},
	{"fast", 0, RT_OPTION_FLAG, offsetof(struct rt_recording_settings, choice.fast),
	 .help = "read no clock in functions that prove tiny"},
	RT_BUDGET_OPTION("10%"),
	{0},
};

const struct rt_command rt_top_command = {
	.name = "top",
	.summary = "a live table of what a process is calling",
	.operands = "(PID | ID)",
	.description =
		"Shows each function's calls a second, times and percentiles, as they happen.\n"
		"It joins the recording that has the process, and else attaches and stores "
		"nothing.\n"
		"The ID of a running recording, or the PID of a `record`, shows all its "
		"processes.\n"
		"Keys: s t c 5 9 n sort, / filters, Enter shows callers, p pauses, q quits.\n",
	.examples = "ringtrace top 4242\n"
		    "ringtrace top 4242 --json --interval 10s --count 6\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0},
						   {"With no terminal", snapshot_options, 0},
						   {"When it attaches", attaching_options, 0},
						   {0}},
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.collects = true,
	.run = run,
};
