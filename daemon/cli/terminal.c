#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "proto/clock.h"

enum {
	USUAL_LINES = 50,
	LEAST_LINES = 20,
	FIRST_PROGRESS_NS = 500000000,
	NEXT_PROGRESS_NS = 100000000,
};

static bool is_capable_terminal(int fd)
{
	const char *kind = getenv("TERM");
	return isatty(fd) && kind && *kind && strcmp(kind, "dumb") != 0;
}

struct rt_screen rt_screen_of_stdout(void)
{
	const char *no_colour = getenv("NO_COLOR");
	struct winsize size = {0};
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	bool is_terminal = is_capable_terminal(STDOUT_FILENO);
	return (struct rt_screen){is_terminal, is_terminal && !(no_colour && *no_colour),
				  size.ws_row ? MAX(size.ws_row, LEAST_LINES) : USUAL_LINES};
}

static struct rt_error *start_pager(int input, pid_t *pager)
{
	/* These make less quit if all fits, pass colours on, and leave the answer on the screen. */
	char script[] = "export LESS=\"${LESS-FRX}\"; "
			"eval \"exec ${PAGER-$(command -v less || echo cat)}\"";
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	int failure =
		posix_spawn(pager, "/bin/sh", &actions, NULL,
			    (char *[]){(char[]){"sh"}, (char[]){"-c"}, script, NULL}, environ);
	posix_spawn_file_actions_destroy(&actions);
	return failure ? rt_error_system(failure, "cannot start the pager") : NULL;
}

/* As a shell gives it. */
static int status_of(pid_t child)
{
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct rt_error *rt_page(int *status)
{
	enum {
		CANNOT_RUN = 126,
		NOT_FOUND = 127,
	};
	*status = -1;
	const char *chosen = getenv("PAGER");
	if (chosen && !*chosen)
		return NULL;
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return rt_error_system(errno, "cannot start the pager");
	RT_CLEANUP(rt_close_fd) int input = ends[0], output = ends[1];
	pid_t pager;
	RT_TRY(start_pager(input, &pager));
	pid_t worker = fork();
	if (worker < 0)
		return rt_error_system(errno, "cannot start a process");
	if (worker == 0) {
		dup2(output, STDOUT_FILENO);
		return NULL;
	}

	/* The shell must not get the terminal back while the pager has it. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	rt_close_fd(&input);
	rt_close_fd(&output);
	int pager_status = status_of(pager);
	*status = status_of(worker);
	if (pager_status == CANNOT_RUN || pager_status == NOT_FOUND)
		return rt_error_new(
			"cannot run the pager '%s'; set PAGER to another, or to nothing",
			chosen ?: "less");
	if (*status == 128 + SIGPIPE)
		*status = 0;
	return NULL;
}

void rt_set_tone(const struct rt_screen *screen, enum rt_tone tone)
{
	static const char *const codes[] = {
		[RT_TONE_PLAIN] = "\033[m",
		[RT_TONE_STRONG] = "\033[1m",
		[RT_TONE_BAD] = "\033[31m",
		[RT_TONE_GOOD] = "\033[32m",
	};
	if (screen->has_colour)
		fputs(codes[tone], stdout);
}

static void show_progress(struct rt_progress *progress, size_t done, size_t total,
			  bool is_answering)
{
	struct rt_progress_line *line = (struct rt_progress_line *)progress;
	if (done == total || (is_answering && line->is_beside_answer)) {
		rt_progress_line_end(line);
		return;
	}
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	if (now < line->due_ns)
		return;
	line->due_ns = now + NEXT_PROGRESS_NS;
	line->is_shown = true;
	fprintf(stderr, "\rringtrace: %s, %zu%%\033[K", is_answering ? "writing" : "reading",
		100 * done / total);
}

struct rt_progress *rt_progress_line_begin(struct rt_progress_line *line,
					   const struct rt_screen *screen)
{
	*line = (struct rt_progress_line){{show_progress},
					  rt_clock_ns(CLOCK_MONOTONIC) + FIRST_PROGRESS_NS,
					  .is_beside_answer = screen->is_terminal};
	return is_capable_terminal(STDERR_FILENO) ? &line->progress : NULL;
}

void rt_progress_line_end(struct rt_progress_line *line)
{
	if (line->is_shown)
		fputs("\r\033[K", stderr);
	line->is_shown = false;
}
