/* fetch, against a daemon that lies, breaks off, or loses files meanwhile. */
#include <errno.h>
#include <sys/param.h>

#include "e2e/harness/recording.h"
#include "e2e/service/raw.h"
#include "e2e/service/shelf.h"
#include "proto/handshake.h"
#include "serve/connection.h"
#include "serve/wire/names.h"
#include "support/files.h"

enum {
	SIZE = 1 << 20
};

struct story {
	const char *const *names;
	/* What is listed for each file, and what is added to the size of each read. */
	uint64_t size, surplus;
	/* It hangs up after so many bytes of files, unless that is 0. */
	uint64_t patience;
	/* So many of the first files expire once they have been listed. */
	size_t expiring;
	bool running;
};

static uint8_t content[SIZE + 1];
static int listener;

static void listen_as_daemon(void)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(rt_daemon_prepare("")->socket, &address);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	cr_assert(!bind(listener, (struct sockaddr *)&address, length) && !listen(listener, 1));
	cr_assert(!mkdir(rt_test_path("here"), 0700) && !chdir(rt_test_path("here")));
	for (size_t i = 0; i < SIZE; i++)
		content[i] = i % 251;
}

static void send_list(int fd, struct story *story)
{
	Rt__StoredTrace trace = RT__STORED_TRACE__INIT;
	trace.running = story->running;
	Rt__StoredFile rows[4], *pointers[4];
	Rt__FilesResponse files = RT__FILES_RESPONSE__INIT;
	files.trace = &trace;
	files.files = pointers;
	for (const char *const *name = story->names; *name; name++) {
		Rt__StoredFile *row = pointers[files.n_files] = &rows[files.n_files];
		files.n_files++;
		rt__stored_file__init(row);
		row->name = (char *)*name;
		row->size = story->size;
	}
	rt_raw_send(fd, &RT_RESPONSE(FILES, files, &files)->base);
	story->names += story->expiring;
	story->expiring = 0;
}

static void send_file(int fd, struct story *story, const Rt__ReadRequest *request)
{
	if (strverscmp(request->name, story->names[0]) < 0) {
		Rt__Failure failure = RT__FAILURE__INIT;
		failure.code = ENOENT;
		failure.message = "it is gone";
		rt_raw_send(fd, &RT_RESPONSE(FAILURE, failure, &failure)->base);
		return;
	}
	Rt__ReadResponse read = RT__READ_RESPONSE__INIT;
	read.size = request->size + story->surplus;
	rt_raw_send(fd, &RT_RESPONSE(READ, read, &read)->base);
	size_t size = story->patience ? MIN(story->patience, read.size) : read.size;
	send(fd, content + request->offset, size, MSG_NOSIGNAL);
	if (story->patience == size)
		shutdown(fd, SHUT_WR);
	story->patience -= MIN(story->patience, size);
}

static struct rt_test_result fetch(struct story story)
{
	struct rt_test_process *client = rt_test_start(
		RT_ARGV(RT_RINGTRACE, "fetch", RT_EXAMPLE_ID, "-o", "copy", "--json"));
	int fd = accept(listener, NULL, NULL);
	for (const Rt__Request *request;
	     (request = rt_raw_receive(fd, &rt__request__descriptor));) {
		if (request->kind_case == RT__REQUEST__KIND_FILES)
			send_list(fd, &story);
		else
			send_file(fd, &story, request->read);
	}
	close(fd);
	return rt_test_finish(client);
}

static void expect_nothing_from(struct story story, const char *words)
{
	rt_expect_refusal(fetch(story), 1, RT_ARGV(words));
	RT_EXPECT_TEXT(rt_names_in("."), "");
}

static void expect_copy(const char *const *names)
{
	const char *lines = "";
	for (; *names; names++) {
		size_t size;
		const char *bytes = rt_test_read_file(rt_test_format("copy/%s", *names), &size);
		cr_expect(size == SIZE && !memcmp(bytes, content, SIZE), "%s differs", *names);
		lines = rt_test_format("%s%s\n", lines, *names);
	}
	RT_EXPECT_TEXT(rt_names_in("copy"), lines);
	RT_EXPECT_TEXT(rt_names_in("."), "copy\n");
}

Test(lying_daemon, names_and_sizes_are_checked)
{
	listen_as_daemon();
	const char *const *names =
		RT_ARGV("../1.0.rtrace", "1/../../2.rtrace", rt_test_path("1.rtrace"), ".profile",
			"", "1\033.rtrace", rt_test_format("%0300d.rtrace", 1));
	for (; *names; names++)
		expect_nothing_from((struct story){RT_ARGV(*names), .size = 1},
				    "not a file of a trace");
	const char *const *one = RT_ARGV("recording");
	expect_nothing_from((struct story){RT_ARGV("recording", "recording"), .size = 1}, "twice");
	expect_nothing_from((struct story){one, .size = UINT64_MAX}, "a size that no file has");
	expect_nothing_from((struct story){one, .size = 1ull << 60}, "the trace needs");
	expect_nothing_from((struct story){one, .size = 9, .surplus = 1}, "sends 10 bytes");
	expect_nothing_from((struct story){one, .size = 9, .surplus = -1}, "sends 8 bytes");
}

Test(lying_daemon, a_broken_fetch_leaves_no_trace_and_resumes)
{
	listen_as_daemon();
	const char *const *names = RT_ARGV("1.0.rtrace", "1.1.rtrace", "recording");
	rt_expect_refusal(fetch((struct story){names, SIZE, .patience = SIZE * 3 / 2}), 1,
			  RT_ARGV("closed the connection", "goes on from the 1.50 MiB"));
	RT_EXPECT_TEXT(rt_names_in("."), "." RT_EXAMPLE_ID ".part\n");
	rt_expect_refusal(RT_RUN("report"), 1, RT_ARGV("there is no trace"));
	rt_expect_refusal(RT_RUN("report", "." RT_EXAMPLE_ID ".part"), 1,
			  RT_ARGV("is not a trace"));

	json_object *resumed = rt_test_json_parse(fetch((struct story){names, .size = SIZE}).out);
	cr_expect_eq(rt_test_json_int(resumed, "copied_bytes"), SIZE * 3 / 2);
	expect_copy(names);
}

Test(lying_daemon, only_a_running_trace_may_lose_files_meanwhile)
{
	listen_as_daemon();
	const char *const *names = RT_ARGV("1.0.rtrace", "1.1.rtrace", "recording");
	rt_expect_refusal(fetch((struct story){names, SIZE, .expiring = 1}), 1,
			  RT_ARGV("it is gone"));
	cr_expect_neq(access("copy", F_OK), 0);
	cr_expect_eq(fetch((struct story){names, SIZE, .expiring = 1, .running = true}).status, 0);
	expect_copy(names + 1);
}
