/* Requests that were good until some of their bytes were changed. */
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "e2e/service/raw.h"
#include "e2e/service/recorded.h"
#include "e2e/service/shelf.h"
#include "serve/wire/framing.h"
#include "support/random.h"

enum {
	MUTANTS_OF_EACH = 500
};

/* Each is answered, if only with a failure, and its connection is closed when we close ours. */
static void send_mutants(const char *socket, Rt__Request__KindCase kind, void *body)
{
	Rt__Request request = RT__REQUEST__INIT;
	request.version = RT__SERVICE_VERSION__SERVICE_VERSION_CURRENT;
	request.kind_case = kind;
	request.list = body;
	struct rt_test_random random = {kind};
	int failures = 0;
	for (int i = 0; i < MUTANTS_OF_EACH; i++) {
		uint8_t *bytes, rest[4096];
		size_t size;
		RT_MUST_WORK(rt_wire_pack(&request.base, &bytes, &size));
		for (uint64_t left = 1 + rt_test_random_below(&random, 3); left; left--) {
			uint64_t bits = rt_test_random_next(&random);
			bytes[rt_test_random_below(&random, size)] ^=
				bits & 256 ? bits : 1U << bits % 8;
		}
		if (!rt_test_random_below(&random, 8))
			size = 1 + rt_test_random_below(&random, size);
		int fd = rt_raw_connect(socket);
		cr_assert(send(fd, rt_test_keep(bytes), size, MSG_NOSIGNAL) == (ssize_t)size);
		shutdown(fd, SHUT_WR);
		const Rt__Response *response = rt_raw_receive(fd, &rt__response__descriptor);
		cr_assert(response, "no answer to mutant %d of request %d", i, kind);
		failures += response->kind_case == RT__RESPONSE__KIND_FAILURE;
		while (read(fd, rest, sizeof(rest)) > 0)
			continue;
		close(fd);
	}
	cr_expect_gt(failures, MUTANTS_OF_EACH / 4);
}

Test(mutations, every_mutant_of_every_request_is_answered_and_harms_nothing)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE "max_recordings = 2\n");
	const char *const *plain = RT_ARGV(rt_program("plain.c"));
	rt_test_output(rt_daemon_record_command(NULL, plain));
	char *id = (char *)rt_await_trace(0);
	const char *before = RT_RUN("tree", id).out;

	Rt__ListRequest list = RT__LIST_REQUEST__INIT;
	Rt__StatusRequest status = RT__STATUS_REQUEST__INIT;
	Rt__FilesRequest files = RT__FILES_REQUEST__INIT;
	Rt__ReadRequest reading = RT__READ_REQUEST__INIT;
	Rt__RemoveRequest removal = RT__REMOVE_REQUEST__INIT;
	Rt__BeginRequest begin = RT__BEGIN_REQUEST__INIT;
	list.after = files.id = reading.id = id;
	files.after = reading.name = "1.0.rtrace";
	reading.offset = 1;
	reading.size = 200;
	removal.id = "19700101-000000-000000";
	begin.command = begin.only = begin.skip = (char *[]){"make", "a*[b-c]"};
	begin.n_command = begin.n_only = begin.n_skip = 2;
	send_mutants(daemon->socket, RT__REQUEST__KIND_LIST, &list);
	send_mutants(daemon->socket, RT__REQUEST__KIND_STATUS, &status);
	send_mutants(daemon->socket, RT__REQUEST__KIND_FILES, &files);
	send_mutants(daemon->socket, RT__REQUEST__KIND_READ, &reading);
	send_mutants(daemon->socket, RT__REQUEST__KIND_REMOVE, &removal);
	send_mutants(daemon->socket, RT__REQUEST__KIND_BEGIN, &begin);

	RT_EXPECT_TEXT(RT_RUN("tree", id).out, before);
	RT_JSON_EACH (trace, RT_ASK("ls"), "traces")
		RT_RUN("rm", rt_test_json_string(trace, "id"));
	rt_daemon_stop(daemon, SIGTERM);
}
