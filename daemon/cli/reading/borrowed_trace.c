#include "cli/reading/borrowed_trace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

#include "cli/store/stored.h"

/* Its own session keeps from it the signals that a terminal or a shell sends to the job. */
static _Noreturn void be_janitor(int pipe, const char *directory)
{
	setsid();
	dup2(pipe, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	TEMP_FAILURE_RETRY(read(STDIN_FILENO, &(char){0}, 1));
	rt_remove_tree(directory);
	_exit(0);
}

static struct rt_error *start_janitor(const char *directory, struct rt_borrowed_trace *out)
{
	int ends[2] = {-1, -1};
	pid_t janitor = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
	if (janitor == 0)
		be_janitor(ends[0], directory);
	int failure = errno;
	rt_close_fd(&ends[0]);
	if (janitor < 0) {
		rt_close_fd(&ends[1]);
		rmdir(directory);
		return rt_error_system(failure, "cannot start a process");
	}
	out->janitor = janitor;
	out->pipe = ends[1];
	return NULL;
}

struct rt_error *rt_borrow_trace(const char *host, const char *id, struct rt_borrowed_trace *out)
{
	const char *scratch = getenv("TMPDIR");
	scratch = scratch && *scratch ? scratch : "/var/tmp";
	char directory[PATH_MAX];
	snprintf(directory, sizeof(directory), "%s/ringtrace-XXXXXX", scratch);
	if (!mkdtemp(directory))
		return rt_error_advise(
			rt_error_system(errno, "cannot copy the trace to %s", scratch),
			"set TMPDIR to another directory");
	RT_TRY(start_janitor(directory, out));
	char *path;
	if (asprintf(&path, "%s/%s", directory, id) < 0)
		return rt_error_no_memory();
	out->path = path;
	return rt_fetch(host, &(struct rt_download){.id = id}, path, false);
}

void rt_return_trace(struct rt_borrowed_trace *borrowed)
{
	free(borrowed->path);
	if (!borrowed->janitor)
		return;
	close(borrowed->pipe);
	waitpid(borrowed->janitor, NULL, 0);
}
