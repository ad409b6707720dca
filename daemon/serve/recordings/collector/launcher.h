/* A collector's line to the `record --daemon` that runs its command. */
#pragma once

#include "collect/session.h"

/* Zero it, and set `fd` to -1. */
struct rt_launcher {
	/* Stays open once it has come, as any thread may tell it a notice. */
	_Atomic int fd;
	bool has_left, wants_status, wants_finish;
	bool is_whole;
	struct rt_command_end command_end;
};

/* Takes `fd`. Only the first to come is the launcher; it is added to the epoll set `poll_fd`. */
void rt_launcher_take(struct rt_launcher *launcher, int fd, int poll_fd);

/* Notes what it asks for. */
void rt_launcher_dispatch(struct rt_launcher *launcher, int poll_fd);

/* None of these waits for a launcher that does not read. */
void rt_launcher_tell(const struct rt_launcher *launcher, const char *text);
void rt_launcher_send_status(struct rt_launcher *launcher, struct rt_collector_status status);
void rt_launcher_send_outcome(const struct rt_launcher *launcher, struct rt_outcome outcome);
