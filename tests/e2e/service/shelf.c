#include "e2e/service/shelf.h"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "support/files.h"

struct rt_shelf *rt_shelf_open(const struct rt_test_daemon *daemon)
{
	struct rt_shelf *shelf = rt_test_keep(malloc(sizeof(*shelf)));
	shelf->saved_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	int log = open(daemon->log, O_WRONLY | O_APPEND);
	cr_assert(log >= 0 && dup2(log, STDERR_FILENO) >= 0 && !close(log));
	struct rt_config_source source = {.file = daemon->config, .store = daemon->store};
	RT_MUST_WORK(rt_config_load(&source, &shelf->config));
	RT_MUST_WORK(rt_loop_new(&shelf->loop));
	RT_MUST_WORK(rt_store_open(&shelf->config, shelf->loop, &shelf->store));
	return shelf;
}

void rt_shelf_close(struct rt_shelf *shelf)
{
	rt_store_close(shelf->store);
	rt_loop_free(shelf->loop);
	dup2(shelf->saved_stderr, STDERR_FILENO);
	close(shelf->saved_stderr);
}

struct rt_stored_trace *rt_shelf_begin(struct rt_shelf *shelf, struct rt_owner owner,
				       const char *command)
{
	struct rt_stored_trace *trace;
	RT_MUST_WORK(rt_store_create(shelf->store, &owner, command, &trace));
	return trace;
}

uint64_t rt_shelf_write(struct rt_shelf *shelf, struct rt_stored_trace *trace, uint64_t process,
			uint32_t segment, const void *bytes, size_t size)
{
	uint64_t grant;
	int fd;
	RT_MUST_WORK(rt_store_grant(shelf->store, trace, size, &grant, &fd));
	RT_MUST_WORK(rt_store_name(shelf->store, trace, grant, process, segment));
	cr_assert(bytes ? write(fd, bytes, size) == (ssize_t)size : !ftruncate(fd, size));
	close(fd);
	return grant;
}

static const char *end(struct rt_shelf *shelf, struct rt_stored_trace *trace)
{
	const char *id = rt_test_format("%s", rt_stored_id(trace));
	rt_store_end(shelf->store, trace);
	return id;
}

const char *rt_shelve_zeros(struct rt_shelf *shelf, struct rt_owner owner, const char *command,
			    size_t size)
{
	struct rt_stored_trace *trace = rt_shelf_begin(shelf, owner, command);
	rt_shelf_write(shelf, trace, 0, 0, NULL, size);
	return end(shelf, trace);
}

const char *rt_shelve_copy(struct rt_shelf *shelf, struct rt_owner owner, const char *path)
{
	struct rt_stored_trace *trace = rt_shelf_begin(shelf, owner, "sample");
	size_t size;
	const char *bytes = rt_test_read_file(rt_test_format("%s/recording", path), &size);
	rt_shelf_write(shelf, trace, 0, 0, bytes, size);
	bytes = rt_test_read_file(rt_test_format("%s/0.1.rtrace", path), &size);
	rt_shelf_write(shelf, trace, 0, 1, bytes, size);
	for (uint32_t segment = 0;; segment++) {
		const char *file = rt_test_format("%s/1.%u.rtrace", path, segment);
		if (access(file, F_OK))
			return end(shelf, trace);
		bytes = rt_test_read_file(file, &size);
		rt_store_settle(shelf->store, trace,
				rt_shelf_write(shelf, trace, 1, segment, bytes, size));
	}
}

const char *rt_sample_trace(void)
{
	const char *program = rt_copy_binary(rt_program("calls.c"), "calls");
	struct rt_recording made =
		rt_record(RT_ARGV("--segment-size", "64K"), RT_ARGV(program, "counted", "28"));
	cr_assert(made.result.status == 0 && !unlink(program), "%s", made.result.err);
	return made.trace;
}

struct rt_owner rt_owner_named(const char *user)
{
	const struct passwd *account = getpwnam(user);
	cr_assert(account, "there is no user %s", user);
	return (struct rt_owner){.uid = account->pw_uid};
}

struct rt_owner rt_own_self(void)
{
	return (struct rt_owner){.uid = geteuid()};
}

const char *rt_names_in(const char *directory)
{
	return rt_test_sort_lines(rt_test_output(RT_ARGV("ls", "-A", directory)));
}

const char *rt_listed(json_object *answer, const char *field)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	RT_JSON_EACH (trace, answer, "traces")
		fprintf(out, "%s\n", rt_test_json_string(trace, field));
	fclose(out);
	return rt_test_keep(text);
}
