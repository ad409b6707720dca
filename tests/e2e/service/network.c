/* --host: enrolment, pinned keys, revocation, and what each user's key may see. */
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>

#include "e2e/harness/recording.h"
#include "e2e/service/shelf.h"
#include "serve/wire/address.h"
#include "serve/wire/client.h"
#include "serve/wire/framing.h"
#include "support/files.h"

#define LISTEN "listen = 127.0.0.1:0\n"

static struct rt_test_daemon *service;
static const char *host, *mine, *theirs;

/* Its keys stand for accounts that every system has. */
static void start(const char *sample)
{
	struct rt_shelf *shelf = rt_shelf_open(service);
	mine = sample ? rt_shelve_copy(shelf, rt_owner_named("nobody"), sample)
		      : rt_shelve_zeros(shelf, rt_owner_named("nobody"), "mine", 9 << 20);
	theirs = rt_shelve_zeros(shelf, rt_owner_named("daemon"), "theirs", 1);
	rt_shelf_close(shelf);
	rt_daemon_launch(service);
	const char *address = strstr(rt_daemon_log(service), "127.0.0.1:");
	cr_assert(address);
	host = rt_test_format("%.*s", (int)strcspn(address, " "), address);
}

static struct rt_test_result admit(const char *user, const char *key, const char *host_key)
{
	return rt_test_run(RT_ARGV(RT_RINGTRACED, "--config", service->config, "--store",
				   service->store, "--enrol", user, key, host_key));
}

static const char *enrol(const char *user)
{
	json_object *keys = RT_ASK("enrol", host);
	const char *key = rt_test_json_string(keys, "key");
	cr_assert_eq(admit(user, key, rt_test_json_string(keys, "host_key")).status, 0);
	rt_daemon_await(service, "READY=1");
	return key;
}

static const char *start_enrolled(void)
{
	service = rt_daemon_prepare(LISTEN);
	start(NULL);
	return enrol("nobody");
}

static void expect_only_mine(void)
{
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls", "--host", host), "command"), "mine\n");
}

Test(network, one_command_on_each_side_lets_a_developer_fetch_and_read)
{
	service = rt_daemon_prepare(LISTEN);
	const char *sample = rt_sample_trace(), *copy = rt_test_path("copy");
	start(sample);
	rt_expect_refusal(RT_RUN("ls", "--host", host), 1,
			  RT_ARGV("is not known", "ringtrace enrol"));
	const char *printed = strstr(RT_RUN("enrol", host).out, "ringtraced --enrol USER ");
	cr_assert(printed);
	rt_expect_refusal(RT_RUN("ls", "--host", host), 1, RT_ARGV("does not accept your key"));
	cr_assert_eq(rt_test_shell("'%s' --config '%s' --store '%s' --enrol nobody %s",
				   RT_RINGTRACED, service->config, service->store,
				   strstr(printed, "USER") + 5)
			     .status,
		     0);

	cr_expect_eq(RT_RUN("fetch", mine, "--host", host, "-o", copy).status, 0);
	rt_test_output(RT_ARGV("diff", "-r", sample, copy));
	RT_EXPECT_TEXT(RT_RUN("report", mine, "--host", host).out,
		       rt_test_output(RT_ARGV(RT_RINGTRACE, "report", sample)));
	cr_expect_eq(RT_RUN("rm", mine, "--host", host).status, 0);
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls", "--host", host), "id"), "");
	rt_daemon_stop(service, SIGTERM);
}

Test(network, another_users_trace_looks_absent)
{
	start_enrolled();
	expect_only_mine();
	json_object *status = RT_ASK("status", "--host", host);
	cr_expect_eq(rt_test_json_count(status, "use"), 1);
	rt_test_json_find(status, "use", "owner", "nobody");
	const char *absent = rt_test_format(
		"ringtrace: there is no trace '%s'; 'ringtrace ls' lists them\n", theirs);
	cr_assert(!chdir(rt_test_path("tmp")));
	for (const char *const *command = RT_ARGV("fetch", "rm", "report"); *command; command++)
		RT_EXPECT_TEXT(RT_RUN(*command, theirs, "--host", host).err, absent);

	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_MUST_WORK(rt_client_open(host, &client));
	Rt__ReadRequest read = RT__READ_REQUEST__INIT;
	read.id = (char *)theirs;
	read.name = "recording";
	struct rt_error *err =
		rt_client_call(client, RT_REQUEST(READ, read, &read), &(Rt__Response *){0});
	cr_assert(err);
	RT_EXPECT_CONTAINS(absent, rt_error_message(err));
	rt_error_free(err);
}

Test(network, the_admin_group_sees_all_and_removes_only_its_own)
{
	start_enrolled();
	const char *group = getgrgid(getpwnam("nobody")->pw_gid)->gr_name;
	rt_test_write_text(service->config, rt_test_format(LISTEN "admin_group = %s\n", group));
	rt_daemon_reload(service);
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls", "--host", host), "owner"), "nobody\ndaemon\n");
	rt_expect_refusal(RT_RUN("rm", theirs, "--host", host), 1, RT_ARGV("only daemon and root"));
}

Test(network, a_reload_revokes_a_key_and_ends_its_connections)
{
	start_enrolled();
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_MUST_WORK(rt_client_open(host, &client));
	Rt__StatusRequest status = RT__STATUS_REQUEST__INIT;
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	RT_MUST_WORK(rt_client_call(client, RT_REQUEST(STATUS, status, &status), &response));

	rt_test_write_text(service->keys, "");
	rt_test_write_text(service->config, "not even a bad config holds it up\n");
	rt_daemon_reload(service);
	struct rt_error *err =
		rt_client_call(client, RT_REQUEST(STATUS, status, &status), &response);
	cr_assert(err);
	RT_EXPECT_TEXT(rt_error_message(err), "your key has been revoked");
	rt_error_free(err);
	rt_expect_refusal(RT_RUN("ls", "--host", host), 1, RT_ARGV("does not accept your key"));
	rt_daemon_stop(service, SIGTERM);
}

Test(network, a_wrong_host_is_noticed_at_both_ends)
{
	const char *key = start_enrolled();
	rt_expect_refusal(admit("nobody", key, key), 1, RT_ARGV("reached another host"));
	rt_test_write_text(rt_test_path("ringtrace/hosts"), rt_test_format("%s %s\n", host, key));
	rt_expect_refusal(RT_RUN("ls", "--host", host), 1,
			  RT_ARGV("not the one pinned", "hosts:1"));
	rt_expect_refusal(RT_RUN("enrol", host), 1, RT_ARGV("not the one pinned"));
}

Test(network, a_key_can_neither_begin_a_recording_nor_ask_one)
{
	start_enrolled();
	Rt__BeginRequest begin = RT__BEGIN_REQUEST__INIT;
	Rt__InquireRequest inquiry = RT__INQUIRE_REQUEST__INIT;
	inquiry.id = (char *)mine;
	Rt__Request *const requests[] = {RT_REQUEST(BEGIN, begin, &begin),
					 RT_REQUEST(INQUIRE, inquire, &inquiry)};
	for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
		RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
		RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
		RT_MUST_WORK(rt_client_open(host, &client));
		struct rt_error *err = rt_client_call(client, requests[i], &response);
		RT_EXPECT_CONTAINS(err ? rt_error_message(err) : "done",
				   "only a process on this host");
		rt_error_free(err);
	}
}

Test(network, a_private_key_that_others_can_read_is_not_used)
{
	start_enrolled();
	cr_assert(!chmod(rt_test_path("ringtrace/key"), 0640));
	rt_expect_refusal(RT_RUN("ls", "--host", host), 1,
			  RT_ARGV("others have access to the key"));
}

Test(network, key_lists_read_the_same_however_they_were_saved)
{
	const char *key = start_enrolled();
	const char *hosts = rt_test_path("ringtrace/hosts");
	for (const char *const *file = RT_ARGV(service->keys, hosts); *file; file++)
		rt_test_output(RT_ARGV("sed", "-i",
				       "s/.*/\xef\xbb\xbf\\r\\n \\U& # laptop\\r\\n\\r/", *file));
	RT_EXPECT_CONTAINS(rt_test_read_file(service->keys, NULL), "NOBODY");
	rt_daemon_reload(service);
	cr_expect_null(strstr(rt_daemon_log(service), "<3>"));
	expect_only_mine();

	rt_test_write_text(service->keys, rt_test_format("nobody %s\ndaemon %s\n", key, key));
	rt_daemon_reload(service);
	RT_EXPECT_CONTAINS(rt_daemon_log(service), "keys:2: line 1 gives this key to another user");
	expect_only_mine();
	rt_test_write_text(service->keys, rt_test_format("who-has-left %s\n", key));
	rt_daemon_reload(service);
	RT_EXPECT_CONTAINS(rt_daemon_log(service), "keys:1: there is no user 'who-has-left'");
	cr_expect_eq(RT_RUN("ls", "--host", host).status, 1);
}

Test(network, a_caller_with_no_key_or_an_old_protocol_gets_no_answer)
{
	start_enrolled();
	const char *call =
		rt_test_format("printf '\\0\\0\\0\\0' | openssl s_client -quiet -connect %s", host);
	const char *key = rt_test_path("ringtrace/key"), *carrier = rt_test_path("carrier");
	rt_test_output(
		RT_ARGV("openssl", "req", "-x509", "-subj", "/CN=x", "-key", key, "-out", carrier));
	const char *keyed = rt_test_format("%s -key '%s' -cert '%s'", call, key, carrier);
	cr_expect_gt(rt_test_shell("%s", keyed).out_size, 0);
	cr_expect_eq(rt_test_shell("%s -tls1_2", keyed).out_size, 0);
	struct rt_test_result keyless = rt_test_shell("%s", call);
	cr_expect_eq(keyless.out_size, 0);
	RT_EXPECT_CONTAINS(keyless.err, "certificate required");
}

Test(network, callers_who_stall_in_the_handshake_keep_nobody_out)
{
	service = rt_daemon_prepare(LISTEN "client_timeout = 1h\n");
	start(NULL);
	enrol("nobody");
	RT_CLEANUP(freeaddrinfo_at) struct addrinfo *address = NULL;
	RT_MUST_WORK(rt_address_resolve(host, &address));
	int stallers[200];
	for (int i = 0; i < 200; i++) {
		stallers[i] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
		cr_assert(!connect(stallers[i], address->ai_addr, address->ai_addrlen));
		cr_assert(send(stallers[i], "\x16\x03", 2, 0) == 2);
	}
	json_object *fetched = RT_ASK("fetch", mine, "--host", host, "-o", rt_test_path("copy"));
	cr_expect_eq(rt_test_json_int(fetched, "bytes"), 9 << 20);
	cr_expect_leq(recv(stallers[0], &(char){0}, 1, 0), 0);
	rt_daemon_stop(service, SIGTERM);
}

/* As at boot. In a new network namespace the loopback has no address yet. */
Test(network, an_address_that_is_not_up_yet_is_served_once_it_is)
{
	service = rt_daemon_prepare("listen = [::1]:7447\n");
	service->wrapper = RT_ARGV("unshare", "--net");
	rt_daemon_launch(service);
	RT_EXPECT_CONTAINS(rt_daemon_log(service), "this host does not have the address");
	rt_test_output(RT_ARGV(
		"nsenter", "--net", "--target", rt_test_format("%d", rt_test_pid(service->process)),
		"sh", "-c", "ip link set lo up && exec \"$0\" enrol '[::1]:7447'", RT_RINGTRACE));
	rt_daemon_stop(service, SIGTERM);
}

/* Nor does its name server answer. */
Test(network, so_is_a_name_that_cannot_be_looked_up_yet)
{
	service = rt_daemon_prepare("listen = build1:7447\n");
	const char *hosts = rt_test_path("hosts"), *servers = rt_test_path("resolv.conf");
	rt_test_write_text(hosts, "");
	rt_test_write_text(servers, "nameserver 127.0.0.1\n");
	const char *script = "mount --bind \"$0\" /etc/hosts && "
			     "mount --bind \"$1\" /etc/resolv.conf && shift && exec \"$@\"";
	service->wrapper = rt_test_join(
		RT_ARGV("unshare", "--net", "--mount", "sh", "-c", script, hosts, servers), NULL);
	rt_daemon_launch(service);
	RT_EXPECT_CONTAINS(rt_daemon_log(service), "cannot find the host 'build1'");
	cr_expect_eq(RT_RUN("ls").status, 0);
	rt_test_shell("echo 127.0.0.1 build1 >>'%s'", hosts);
	rt_daemon_await_log(service, "listening on 127.0.0.1:7447");
	rt_daemon_stop(service, SIGTERM);
}

Test(network, it_is_closed_until_the_config_opens_it)
{
	start_enrolled();
	rt_test_write_text(service->config, "");
	rt_daemon_reload(service);
	rt_expect_refusal(RT_RUN("ls", "--host", host), 1,
			  RT_ARGV("Connection refused", "'listen'"));
	rt_expect_refusal(RT_RUN("ls", "--host", "build1"), 1, RT_ARGV("is not HOST:PORT"));
}
