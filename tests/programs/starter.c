/* Starts the program that is its second argument, in the way that the first names. */
#include <fcntl.h>
#include <libgen.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#define IS(name) (strcmp(words[1], name) == 0)

/* Each leads to the program's folder from another one, by a way of its own. */
static void add_moves(posix_spawn_file_actions_t *actions, const char *way, char *folder)
{
	char *last = strrchr(folder, '/') + 1, *above = dirname(strdup(folder));
	if (strcmp(way, "spawn-fchdir") == 0) {
		posix_spawn_file_actions_addfchdir_np(actions, open(folder, O_RDONLY));
		return;
	}
	posix_spawn_file_actions_addchdir_np(actions, above);
	if (strcmp(way, "spawn-chdir") == 0) {
		posix_spawn_file_actions_addchdir_np(actions, last);
		return;
	}
	posix_spawn_file_actions_addopen(actions, 20, last, O_RDONLY, 0);
	posix_spawn_file_actions_addchdir_np(actions, "/");
	posix_spawn_file_actions_adddup2(actions, 20, 21);
	posix_spawn_file_actions_addfchdir_np(actions, 21);
	posix_spawn_file_actions_addclose(actions, 20);
}

static int forbid_sockets(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code});
}

int main(int count, char **words)
{
	char *path = words[2], *name = strrchr(path, '/') + 1, **rest = words + 2;
	pid_t child;
	int status = 0;
	if (IS("execv"))
		return execv(path, rest);
	if (IS("confined"))
		return forbid_sockets() || execv(path, rest);
	if (IS("execve"))
		return execve(path, rest, environ);
	if (IS("execl"))
		return execl(path, path, NULL);
	if (IS("execvp"))
		return execvp(name, rest);
	if (IS("execvpe"))
		return execvpe(name, rest, environ);
	if (IS("fexecve"))
		return fexecve(dup2(open(path, O_RDONLY), 123), rest, environ);
	if (IS("execveat"))
		return execveat(open(dirname(strdup(path)), O_PATH), name, rest, environ, 0);
	if (IS("SYS_execve"))
		return syscall(SYS_execve, path, rest, environ);
	if (IS("SYS_execveat"))
		return syscall(SYS_execveat, open(path, O_PATH), "", rest, environ, AT_EMPTY_PATH);
	/* The shell is then the one in that root. */
	if (count > 3 && (chroot(words[3]) < 0 || chdir("/") < 0))
		return 3;
	if (IS("popen"))
		return pclose(popen(name, "r")) != 0;
	if (IS("wordexp"))
		return wordexp("$(:)", &(wordexp_t){0}, WRDE_SHOWERR);
	if (IS("system"))
		return system(name) != 0;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	if (strchr(words[1], '-')) {
		add_moves(&actions, words[1], dirname(strdup(path)));
		path = name;
	}
	if (IS("spawnp") ? posix_spawnp(&child, name, NULL, NULL, rest, environ)
			 : posix_spawn(&child, path, &actions, NULL, rest, environ))
		return 2;
	return waitpid(child, &status, 0) < 0 || status;
}
