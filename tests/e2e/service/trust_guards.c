/* What a traced program may hand to a collector, and what it may have one read. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd_passing.h"
#include "e2e/service/raw.h"
#include "e2e/service/recorded.h"
#include "proto/handshake.h"
#include "support/files.h"

/* Greets a new daemon as an agent does, and gives what the recording says to that. */
static const char *offer_ring(uint32_t threads, int seals, off_t missing_bytes)
{
	const struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	struct rt_ring ring = {.geometry = {.block_bytes = RT_MIN_BLOCK_BYTES,
					    .blocks = 8,
					    .backlog_limit = 4,
					    .threads = threads,
					    .modules = 4,
					    .sites = 4,
					    .index_entries = 8,
					    .text_bytes = 4096}};
	int fd = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	cr_assert(!ftruncate(fd, (off_t)rt_ring_lay_out(&ring, NULL) - missing_bytes));
	cr_assert(!fcntl(fd, F_ADD_SEALS, seals));
	const struct rt_greeting greeting = {.magic = RT_HANDSHAKE_MAGIC,
					     .version = RT_RING_VERSION,
					     .type = RT_GREETING_PROCESS,
					     .pid = getpid(),
					     .ring_id = 1,
					     .geometry = ring.geometry};
	cr_assert(rt_send_with_fd(rt_raw_connect(daemon->socket), &greeting, sizeof(greeting), fd) >
		  0);
	json_object *info = RT_ASK("info", rt_await_ended_trace(0));
	return json_object_to_json_string(rt_test_json_field(info, "notices"));
}

Test(guards, a_ring_that_could_shrink_under_the_collector_is_refused)
{
	RT_EXPECT_CONTAINS(offer_ring(4, F_SEAL_GROW, 0), "not a sealed memfd");
}

Test(guards, so_is_one_that_is_smaller_than_it_says)
{
	RT_EXPECT_CONTAINS(offer_ring(4, F_SEAL_SHRINK, 4096), "of the size that it stated");
}

Test(guards, so_is_one_with_sizes_past_the_limits)
{
	RT_EXPECT_CONTAINS(offer_ring(RT_MAX_THREADS + 1, F_SEAL_SHRINK, 0), "past the limits");
}

Test(guards, a_process_with_another_ticket_cannot_join_a_recording)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *script = "\"$0\" crowd 1 7; RINGTRACE_SETTINGS=$RINGTRACE_SETTINGS,ticket=1 "
			     "\"$0\" crowd 1 5";
	rt_test_output(
		rt_daemon_record_command(NULL, RT_ARGV("sh", "-c", script, rt_program("lives.c"))));
	rt_expect_counts(rt_await_ended_trace(0), "leaf 7\n");
}

/* The daemon is root here, so only its own check keeps a file from the collector. */
Test(guards, names_come_only_from_debug_files_that_anyone_could_read)
{
	const char *root = rt_test_path("debug"), *stripped = rt_test_path("stripped");
	const char *program =
		rt_compile(rt_usual_toolchain, "plain.c", RT_ARGV("-Wl,--build-id=0xabcdef01"));
	const char *beside = rt_copy_binary(program, "stripped.debug");
	rt_test_output(RT_ARGV("objcopy", "--strip-all", "--add-gnu-debuglink", beside, program,
			       stripped));
	cr_assert(!mkdir(root, 0755) && !chmod(root, 0755) && !chmod(rt_test_scratch(), 0755));
	struct rt_test_daemon *daemon = rt_daemon_prepare(RT_SHORT_GRACE);
	const char *mount = "mount --bind \"$0\" /usr/lib/debug; exec \"$@\"";
	daemon->wrapper = rt_test_join(RT_ARGV("unshare", "-m", "sh", "-ec", mount, root), NULL);
	rt_daemon_launch(daemon);

	const char *const changes[] = {"true", "chmod 640 $file", "chmod 750 .build-id",
				       "ln -sf ../../../../..\"$debug\" $file", "rm $file"};
	const char *outcomes = "";
	for (size_t i = 0; i < sizeof(changes) / sizeof(*changes); i++) {
		cr_assert(!rt_test_shell("cd '%s' && rm -rf .build-id && debug='%s' && "
					 "file=.build-id/ab/cdef01.debug && install -D \"$debug\" "
					 "$file && %s",
					 root, beside, changes[i])
				   .status);
		const char *said =
			rt_test_run(rt_daemon_record_command(NULL, RT_ARGV(stripped))).err;
		outcomes = rt_test_format("%s%s\n", outcomes,
					  strstr(said, "is stripped") ? "by address" : "named");
	}
	RT_EXPECT_TEXT(outcomes, "named\nby address\nby address\nby address\nby address\n");
}
