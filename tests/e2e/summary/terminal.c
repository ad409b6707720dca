#include "e2e/summary/terminal.h"

#include <poll.h>
#include <pty.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vterm.h>

enum {
	PATIENCE_S = 60
};

struct rt_terminal {
	int fd;
	pid_t pid;
	VTerm *emulator;
	bool hides_cursor, shows_other_screen, has_title;
};

static int note_property(VTermProp property, VTermValue *value, void *context)
{
	struct rt_terminal *terminal = context;
	if (property == VTERM_PROP_CURSORVISIBLE)
		terminal->hides_cursor = !value->boolean;
	if (property == VTERM_PROP_ALTSCREEN)
		terminal->shows_other_screen = value->boolean;
	terminal->has_title |= property == VTERM_PROP_TITLE;
	return true;
}

struct rt_terminal *rt_terminal_start(const char *const *argv, int lines, int columns)
{
	static const VTermScreenCallbacks callbacks = {.settermprop = note_property};
	struct rt_terminal *terminal = rt_test_keep(calloc(1, sizeof(*terminal)));
	terminal->emulator = vterm_new(lines, columns);
	vterm_set_utf8(terminal->emulator, true);
	VTermScreen *screen = vterm_obtain_screen(terminal->emulator);
	vterm_screen_set_callbacks(screen, &callbacks, terminal);
	vterm_screen_enable_altscreen(screen, true);
	vterm_screen_reset(screen, true);
	const char *const *command = rt_test_join(
		RT_ARGV("env", "-u", "LINES", "-u", "COLUMNS", "TERM=xterm", "LC_ALL=C.UTF-8"),
		argv);
	terminal->pid = forkpty(&terminal->fd, NULL, NULL,
				&(struct winsize){.ws_row = lines, .ws_col = columns});
	cr_assert_geq(terminal->pid, 0);
	if (terminal->pid == 0) {
		closefrom(STDERR_FILENO + 1);
		execvp(command[0], (char *const *)command);
		_exit(127);
	}
	return terminal;
}

void rt_terminal_type(const struct rt_terminal *terminal, const char *keys)
{
	cr_assert_eq(write(terminal->fd, keys, strlen(keys)), (ssize_t)strlen(keys));
}

void rt_terminal_resize(struct rt_terminal *terminal, int lines, int columns)
{
	vterm_set_size(terminal->emulator, lines, columns);
	cr_assert(!ioctl(terminal->fd, TIOCSWINSZ,
			 &(struct winsize){.ws_row = lines, .ws_col = columns}));
}

static const char *screen_text(const struct rt_terminal *terminal)
{
	int lines, columns;
	vterm_get_size(terminal->emulator, &lines, &columns);
	char *text = rt_test_keep(calloc(lines + 1, 4 * columns + 1)), *end = text;
	for (int y = 0; y < lines; y++) {
		end += vterm_screen_get_text(vterm_obtain_screen(terminal->emulator), end,
					     4 * (size_t)columns,
					     (VTermRect){y, y + 1, 0, columns});
		while (end > text && end[-1] == ' ')
			end--;
		end = stpcpy(end, "\n");
	}
	return text;
}

/* False once the command has closed the terminal. */
static bool take_output(struct rt_terminal *terminal, time_t began, const char *awaited)
{
	while (poll(&(struct pollfd){.fd = terminal->fd, .events = POLLIN}, 1, 1000) <= 0 &&
	       time(NULL) - began < PATIENCE_S)
		;
	cr_assert_lt(time(NULL) - began, PATIENCE_S, "no %s in:\n%s", awaited,
		     screen_text(terminal));
	char bytes[1 << 16];
	ssize_t size = read(terminal->fd, bytes, sizeof(bytes));
	if (size > 0)
		vterm_input_write(terminal->emulator, bytes, size);
	return size > 0;
}

const char *rt_terminal_await(struct rt_terminal *terminal, const char *pattern)
{
	regex_t compiled;
	cr_assert(!regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB));
	const char *text;
	for (time_t began = time(NULL);
	     regexec(&compiled, text = screen_text(terminal), 0, NULL, 0);)
		cr_assert(take_output(terminal, began, pattern), "it ended with no %s in:\n%s",
			  pattern, text);
	regfree(&compiled);
	return text;
}

struct rt_terminal_end rt_terminal_finish(struct rt_terminal *terminal)
{
	for (time_t began = time(NULL); take_output(terminal, began, "end");)
		;
	int status;
	struct termios modes;
	cr_assert(waitpid(terminal->pid, &status, 0) == terminal->pid &&
		  !tcgetattr(terminal->fd, &modes));
	const struct rt_terminal_end end = {
		WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		screen_text(terminal),
		(modes.c_lflag & ECHO) && (modes.c_lflag & ICANON) && !terminal->hides_cursor &&
			!terminal->shows_other_screen && !terminal->has_title,
	};
	close(terminal->fd);
	vterm_free(terminal->emulator);
	return end;
}
