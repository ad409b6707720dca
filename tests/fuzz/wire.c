/* Requests, orders and greetings; the daemon's files that people type; and what a .NET process
 * replies. */
#include "fuzz/wire.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/units.h"
#include "collect/choice/chooser.h"
#include "instrument/dotnet/dotnet_loading.h"
#include "instrument/dotnet/dotnet_stacks.h"
#include "serve/config.h"
#include "serve/wire/key_list.h"

/* No input may name a user, a process or a debug file of this machine. */
__typeof__(getpwuid) __wrap_getpwuid;
__typeof__(getgrnam) __wrap_getgrnam;
__typeof__(realpath) __real_realpath, __wrap_realpath;
__typeof__(fopen) __real_fopen64, __wrap_fopen64;

struct passwd *__wrap_getpwuid(uid_t uid)
{
	(void)uid;
	return NULL;
}

struct group *__wrap_getgrnam(const char *name)
{
	rt_fuzz_read_text(name);
	return NULL;
}

char *__wrap_realpath(const char *path, char *resolved)
{
	return __real_realpath(strstr(path, RT_DEBUG_ROOT) ? "" : path, resolved);
}

FILE *__wrap_fopen64(const char *path, const char *mode)
{
	bool is_anothers = strstr(path, "/proc/") == path && !strstr(path, "/proc/self/");
	return __real_fopen64(is_anothers ? "" : path, mode);
}

void rt_fuzz_put_framed(rt_fuzz_buffer *out, struct rt_bytes message)
{
	rt_fuzz_put(out, &(uint32_t){message.left}, sizeof(uint32_t));
	rt_fuzz_put(out, message.at, message.left);
}

struct rt_fuzz_hush rt_fuzz_hush(void)
{
	struct rt_fuzz_hush hush = {.log = stderr};
	sigprocmask(SIG_SETMASK, NULL, &hush.blocked);
	stderr = fopen("/dev/null", "we");
	return hush;
}

void rt_fuzz_end_hush(const struct rt_fuzz_hush *hush)
{
	fclose(stderr);
	stderr = hush->log;
	sigprocmask(SIG_SETMASK, &hush->blocked, NULL);
}

static void fuzz_typed_files(struct rt_bytes input)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_fuzz_file(input);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	struct rt_config config;
	struct rt_error *err = rt_config_load(&(struct rt_config_source){.file = path}, &config);
	RT_REQUIRE(err ? strstr(rt_error_message(err), path) != NULL
		       : *config.socket && *config.store && config.quota.percent <= 100 &&
				   config.segment_bytes && config.max_connections &&
				   config.client_timeout_ns);
	rt_fuzz_refused(err);

	RT_CLEANUP(rt_key_list_free) rt_key_list keys = {0};
	rt_fuzz_refused(rt_key_list_read(path, &keys));
	RT_VECTOR_EACH (listed, &keys) {
		struct rt_key again;
		RT_REQUIRE_OK(rt_key_parse(rt_key_format(&listed->key).text, &again));
		RT_REQUIRE(rt_key_equal(&again, &listed->key));
	}
}

/* The value of an option, and the choice that a service's environment gives. */
static void fuzz_typed_word(struct rt_bytes input)
{
	RT_CLEANUP(rt_free) char *text = strndup((const char *)input.at, input.left);
	uint64_t value;
	double fraction;
	if (!rt_fuzz_refused(rt_parse_duration(text, &value)))
		rt_fuzz_read_text(rt_format_duration((double)value).text);
	if (!rt_fuzz_refused(rt_parse_size(text, &value)))
		rt_fuzz_read_text(rt_format_size(value).text);
	if (!rt_fuzz_refused(rt_parse_count(text, &value)))
		RT_REQUIRE(value == strtoull(text, NULL, 10));
	if (!rt_fuzz_refused(rt_parse_share(text, &value)))
		RT_REQUIRE(value < RT_WHOLE_SHARE);
	if (!rt_fuzz_refused(rt_parse_growth(text, &fraction)))
		RT_REQUIRE(fraction >= 0 && fraction < 1e300);
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = NULL;
	if (!rt_fuzz_refused(rt_chooser_read(text, &chooser)))
		rt_chooser_wants(chooser, "Shop.Cart<int>.Pay");
}

static int runtime_socket = -1;

__typeof__(rt_dotnet_connect) __wrap_rt_dotnet_connect;

struct rt_error *__wrap_rt_dotnet_connect(const struct rt_dotnet_process *process, const char *name,
					  int type, int *out)
{
	(void)process, (void)name, (void)type;
	*out = rt_take_fd(&runtime_socket);
	return NULL;
}

/* Each field is a packet: from the runtime's diagnostics, and then from the agent with stacks. */
static void fuzz_dotnet_replies(struct rt_bytes input)
{
	int ends[2];
	struct rt_field field;
	RT_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	if (rt_field_take(&input, &field))
		send(ends[1], field.bytes.at, field.bytes.left, 0);
	shutdown(ends[1], SHUT_WR);
	runtime_socket = ends[0];
	rt_fuzz_refused(rt_dotnet_load_agent(
		&(struct rt_dotnet_process){.pid = RT_FUZZ_PID, .agent = "/agent.so"}, NULL));
	rt_close_fd(&runtime_socket);
	close(ends[1]);

	RT_REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0);
	while (rt_field_take(&input, &field))
		send(ends[1], field.bytes.at, field.bytes.left, 0);
	shutdown(ends[1], SHUT_WR);
	RT_CLEANUP(rt_dotnet_stacks_free) struct rt_dotnet_stacks stacks = {0};
	rt_fuzz_refused(rt_dotnet_stacks_take(&(struct rt_target){.pid = RT_FUZZ_PID}, ends[0],
					      rt_error_free, &stacks));
	close(ends[0]);
	close(ends[1]);
	RT_VECTOR_EACH (frame, &stacks.frames) {
		size_t count;
		const struct rt_dotnet_frame *first =
			rt_dotnet_stacks_of(&stacks, frame->own_tid, &count);
		RT_REQUIRE(!count || first + count <= stacks.frames.items + stacks.frames.count);
		if (frame->frame.is_managed)
			rt_fuzz_read_text(frame->frame.name);
	}
}

const struct rt_fuzz_parser rt_fuzz_parsers[] = {
	{'d', rt_fuzz_daemon},
	{'c', rt_fuzz_client},
	{'f', fuzz_typed_files},
	{'w', fuzz_typed_word},
	{'n', fuzz_dotnet_replies},
	{'k', rt_fuzz_collector},
	{0},
};
