#include "agent-native/watch/spawn_folder.h"

#include <fcntl.h>

#include "agent-native/gate.h"

/* glibc has no call to read an action. It has kept them so since chdir became one, in 2.29. */
struct action {
	enum {
		CLOSE,
		DUP2,
		OPEN,
		CHDIR,
		FCHDIR
	} kind;
	union {
		struct {
			int from, to;
		} dup2;
		struct {
			int fd;
			const char *path;
			int flags;
			mode_t mode;
		} open;
		const char *chdir;
		int fchdir;
	};
};

/* A path, from the folder that the first `after` actions lead to; or else from `fd`. */
struct move {
	const char *path;
	int after, fd;
};

static struct move move_to_descriptor(const struct action *actions, int count, int fd)
{
	while (count--) {
		const struct action *action = &actions[count];
		if (action->kind == OPEN && action->open.fd == fd)
			return (struct move){action->open.path, count, AT_FDCWD};
		if (action->kind == DUP2 && action->dup2.to == fd)
			fd = action->dup2.from;
	}
	return (struct move){".", 0, fd};
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each change of folder. */
static int folder_after(const struct action *actions, int count)
{
	while (count && actions[count - 1].kind != CHDIR && actions[count - 1].kind != FCHDIR)
		count--;
	if (!count--)
		return AT_FDCWD;
	const struct move move =
		actions[count].kind == CHDIR
			? (struct move){actions[count].chdir, count, AT_FDCWD}
			: move_to_descriptor(actions, count, actions[count].fchdir);
	const int base = folder_after(actions, move.after);
	const int folder = (int)RT_SYSCALL(SYS_openat, move.after ? base : move.fd, move.path,
					   O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (base >= 0)
		RT_SYSCALL(SYS_close, base);
	return folder;
}

int rt_spawn_folder(const posix_spawn_file_actions_t *actions)
{
	return actions ? folder_after((const struct action *)actions->__actions, actions->__used)
		       : AT_FDCWD;
}
