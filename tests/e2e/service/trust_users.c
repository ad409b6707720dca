/* Two users on one host, whom the daemon knows only from the kernel. */
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/service/raw.h"
#include "e2e/service/recorded.h"
#include "e2e/service/shelf.h"
#include "support/files.h"
#include "trace/format.h"

/* Numbers that no account has, below those of systemd's dynamic users. */
#define ALICE "59001"
#define BOB "59002"
/* A group that every system has. */
#define ADMINS "daemon"

static const char *ringtrace, *caller, *lives;

/* Other users may not be able to reach the build directory. */
static void publish_programs(void)
{
	cr_assert_eq(geteuid(), 0, "this suite needs root");
	umask(022);
	ringtrace = rt_copy_ringtrace();
	caller = rt_copy_binary(rt_compile(&rt_hookless_toolchain, "caller.c", NULL), "caller");
	lives = rt_copy_binary(rt_program("lives.c"), "lives");
}

TestSuite(users, .init = publish_programs);

static int connect_as(const char *const *user)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	const char *const *command =
		rt_test_join(user, RT_ARGV(caller, "connects", rt_test_format("%d", fd)));
	/* The harness would close the socket. */
	pid_t pid;
	int status;
	cr_assert(!posix_spawnp(&pid, *command, NULL, NULL, (char *const *)command, environ));
	cr_assert(waitpid(pid, &status, 0) == pid && status == 0);
	return fd;
}

static const Rt__Response *ask(int fd, Rt__Request__KindCase kind, void *body)
{
	Rt__Request request = RT__REQUEST__INIT;
	request.version = RT__SERVICE_VERSION__SERVICE_VERSION_CURRENT;
	request.kind_case = kind;
	request.list = body;
	rt_raw_send(fd, &request.base);
	const Rt__Response *response = rt_raw_receive(fd, &rt__response__descriptor);
	cr_assert(response);
	return response;
}

static const char *outcome(const Rt__Response *response)
{
	return response->kind_case == RT__RESPONSE__KIND_FAILURE
		       ? strerrorname_np((int)response->failure->code)
		       : "done";
}

/* What each request tells this user of a running trace. The last one removes it. */
static const char *try_every_request(const char *const *user, const char *id)
{
	int fd = connect_as(user);
	Rt__ListRequest list = RT__LIST_REQUEST__INIT;
	Rt__StatusRequest status = RT__STATUS_REQUEST__INIT;
	Rt__FilesRequest files = RT__FILES_REQUEST__INIT;
	Rt__ReadRequest reading = RT__READ_REQUEST__INIT;
	Rt__RemoveRequest removal = RT__REMOVE_REQUEST__INIT;
	Rt__InquireRequest inquiry = RT__INQUIRE_REQUEST__INIT;
	Rt__StopRequest stop = RT__STOP_REQUEST__INIT;
	files.id = reading.id = inquiry.id = stop.id = removal.id = (char *)id;
	reading.name = RT_RECORDING_FILE;
	size_t listed = ask(fd, RT__REQUEST__KIND_LIST, &list)->list->n_traces;
	const Rt__StatusResponse *shown = ask(fd, RT__REQUEST__KIND_STATUS, &status)->status;
	uint64_t charged = 0;
	for (size_t i = 0; i < shown->n_use; i++)
		charged += shown->use[i]->traces;
	const char *named = outcome(ask(fd, RT__REQUEST__KIND_FILES, &files));
	const char *read = outcome(ask(fd, RT__REQUEST__KIND_READ, &reading));
	/* An inquiry takes its connection along. */
	const char *inquired = outcome(ask(connect_as(user), RT__REQUEST__KIND_INQUIRE, &inquiry));
	const char *stopped = outcome(ask(fd, RT__REQUEST__KIND_STOP, &stop));
	const char *removed = outcome(ask(fd, RT__REQUEST__KIND_REMOVE, &removal));
	close(fd);
	return rt_test_format("%zu listed, %zu running, %ju charged; files %s, read %s, inquire "
			      "%s, stop %s, remove %s",
			      listed, shown->n_recordings, (uintmax_t)charged, named, read,
			      inquired, stopped, removed);
}

Test(users, every_request_finds_another_users_trace_absent)
{
	struct rt_test_daemon *daemon =
		rt_daemon_start(RT_SHORT_GRACE "admin_group = " ADMINS "\n");
	struct rt_test_process *build = rt_start_waiting(
		RT_ARGV(RT_AS(ALICE), ringtrace, "record", "--daemon", "--", lives, "serves", "1"));
	const char *id = rt_await_trace(0);
	RT_EXPECT_TEXT(try_every_request(RT_ARGV(RT_AS(BOB)), id),
		       "0 listed, 0 running, 0 charged; files ENOENT, read ENOENT, inquire ENOENT, "
		       "stop ENOENT, remove ENOENT");
	RT_EXPECT_TEXT(
		try_every_request(
			RT_ARGV("setpriv", "--reuid", BOB, "--regid", BOB, "--groups", ADMINS), id),
		"1 listed, 1 running, 1 charged; files done, read done, inquire EPERM, stop EPERM, "
		"remove EPERM");
	RT_EXPECT_CONTAINS(rt_test_run(RT_ARGV(RT_AS(BOB), "ls", daemon->store)).err, "denied");
	RT_EXPECT_TEXT(try_every_request(RT_ARGV(RT_AS(ALICE)), id),
		       "1 listed, 1 running, 1 charged; files done, read done, inquire done, stop "
		       "done, remove done");
	cr_expect_eq(rt_test_finish(build).status, 0);
}

Test(users, a_command_has_its_callers_rights_and_its_trace_is_the_callers)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *const *rights =
		RT_ARGV("grep", "-E", "^(Uid|Gid|Groups|Cap|NoNewPrivs)", "/proc/self/status");
	RT_EXPECT_TEXT(
		rt_test_output(rt_test_join(
			RT_ARGV(RT_AS(ALICE), ringtrace, "record", "--daemon", "--"), rights)),
		rt_test_output(rt_test_join(RT_ARGV(RT_AS(ALICE)), rights)));
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls"), "owner"), ALICE "\n");
}

Test(users, a_service_cannot_join_another_users_recording)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *script = "set -a; eval \"$(\"$0\" env)\"; exec sh -c '\"$@\"; true' sh \"$@\"";
	rt_test_output(
		RT_ARGV("sh", "-c", script, ringtrace, RT_AS(BOB), lives, "crowd", "1", "7"));
	rt_expect_counts(rt_await_ended_trace(1), "leaf 7\n");
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls"), "owner"), "root\n" BOB "\n");
}

Test(users, one_who_floods_every_limit_costs_another_nothing)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare(
		RT_SHORT_GRACE "quota = 512K\nmax_connections = 8\nmax_recordings = 1\n"
			       "max_processes = 6\nclient_timeout = 10m\n");
	/* Fewer than Bob asks for. */
	daemon->wrapper = rt_test_join(RT_ARGV("prlimit", "--nofile=128"), NULL);
	rt_daemon_launch(daemon);
	const char *const *bob = RT_ARGV(RT_AS(BOB), ringtrace, "record", "--daemon", "--");
	const char *script = "echo | \"$0\" serves 4000000 >/dev/null; exec \"$0\" crowd 8 1";
	struct rt_test_process *flood =
		rt_start_waiting(rt_test_join(bob, RT_ARGV("sh", "-c", script, lives)));
	rt_expect_refusal(rt_test_run(rt_test_join(bob, RT_ARGV("true"))), 125,
			  RT_ARGV("max_recordings"));
	struct rt_test_process *hoard =
		rt_start_waiting(RT_ARGV(RT_AS(BOB), caller, "hoards", "300"));

	struct rt_test_result result =
		rt_test_run(RT_ARGV("timeout", "30", RT_AS(ALICE), ringtrace, "record", "--daemon",
				    "--", lives, "crowd", "2", "20000"));
	cr_assert_eq(result.status, 0, "%s", result.err);
	rt_expect_counts(rt_await_trace(1), "leaf 40000\n");
	rt_expect_nothing_lost(rt_await_trace(1));
	rt_test_finish(hoard);
	RT_EXPECT_CONTAINS(rt_test_finish(flood).err, "limit on processes");
	json_object *info = RT_ASK("info", rt_await_trace(0));
	cr_expect(rt_test_json_int(info, "expired_events") || rt_test_json_int(info, "lost_events"),
		  "Bob did not reach his quota: %s", json_object_to_json_string(info));
}
