#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "fuzz/questions.h"
#include "fuzz/trace_files.h"
#include "fuzz/wire.h"
#include "serve/wire/download.h"
#include "serve/wire/live.h"
#include "trace/trace.h"

/* In the current directory. */
#define FOLDER "fetched"

enum step {
	WHAT_IS_ASKED = 1,
	MESSAGE,
	UNFRAMED,
	/* From a recording, which frames it as a trace does. */
	ANSWER,
};

static const struct rt_question questions[] = {
	{&rt_ls_command, RT_AS_TEXT, {0}},
	{&rt_ls_command, RT_AS_JSON, {"--json"}},
	{&rt_status_command, RT_AS_TEXT, {0}},
	{&rt_status_command, RT_AS_JSON, {"--json"}},
};

static rt_fuzz_buffer answers;
static int daemon_end = -1;

__typeof__(connect) __wrap_connect;

/* Whatever is named, the first connection of a client leads to the answers, and no other does. */
int __wrap_connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	(void)address, (void)length;
	if (!answers.count || daemon_end >= 0) {
		errno = ECONNREFUSED;
		return -1;
	}
	int ends[2];
	RT_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	RT_REQUIRE(dup2(ends[0], fd) == fd && close(ends[0]) == 0);
	daemon_end = ends[1];
	send(daemon_end, answers.items, answers.count, 0);
	return shutdown(daemon_end, SHUT_WR);
}

/* The copy is whole or absent, and nothing is written beside it but what a next try goes on from.
 */
static struct rt_error *fetch(void)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(NULL, &client));
	mkdir(FOLDER, 0700);
	struct rt_download download = {.client = client, .id = RT_EXAMPLE_ID};
	struct rt_error *err = rt_download(&download, FOLDER "/copy", false);
	RT_REQUIRE((access(FOLDER "/copy", F_OK) == 0) == !err);
	RT_REQUIRE(download.have_bytes <= download.total_bytes || err);
	RT_REQUIRE(download.copied_bytes <= answers.count);
	rt_remove_tree(FOLDER "/copy");
	rt_remove_tree(FOLDER "/." RT_EXAMPLE_ID ".part");
	RT_REQUIRE(rmdir(FOLDER) == 0);
	return err;
}

/* As `top` does, except that a segment is sent in the form of trace_files.h. */
static struct rt_error *watch(void)
{
	RT_CLEANUP(rt_live_close) struct rt_live live = {.fd = -1};
	RT_TRY(rt_live_open(RT_EXAMPLE_ID, &live));
	bool is_recorded;
	RT_TRY(rt_live_has_process(&live, RT_FUZZ_PID, &is_recorded));
	Rt__BulletinsInquiry inquiry = RT__BULLETINS_INQUIRY__INIT;
	RT_CLEANUP(rt_wire_free) Rt__Answer *answer = NULL;
	RT_TRY(rt_live_ask(&live, RT_INQUIRY(BULLETINS, bulletins, &inquiry), &answer));
	while (answer->more) {
		const ProtobufCBinaryData sent = answer->bulletins->segment;
		struct rt_bytes plain = rt_bytes_of(sent.data, sent.len);
		RT_CLEANUP(rt_vector_free) rt_fuzz_buffer file = {0};
		rt_fuzz_take_trace_file(&plain, &file);
		const rt_segments segments = {&(ProtobufCBinaryData){file.count, file.items}, 1, 1};
		RT_CLEANUP(rt_trace_close_at) struct rt_trace *trace = NULL;
		RT_TRY(rt_trace_open_segments(&segments, &trace));
		RT_TRY(rt_live_next(&live, &answer));
	}
	return NULL;
}

void rt_fuzz_client(struct rt_bytes input)
{
	uint64_t asked = rt_field_value(input, WHAT_IS_ASKED);
	for (struct rt_field step; rt_field_take(&input, &step);) {
		if (step.number == MESSAGE)
			rt_fuzz_put_framed(&answers, step.bytes);
		else if (step.number == UNFRAMED)
			rt_fuzz_put(&answers, step.bytes.at, step.bytes.left);
		else if (step.number == ANSWER)
			rt_fuzz_put_frame(&answers, 0, step.bytes);
	}
	/* The daemon chooses the code and the words of its failures. */
	if (asked < RT_COUNT(questions))
		rt_error_free(rt_fuzz_ask(&questions[asked], NULL, NULL));
	else
		rt_error_free(asked % 2 ? watch() : fetch());
	rt_close_fd(&daemon_end);
	rt_vector_free(&answers);
}
