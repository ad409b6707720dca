/* Starts the program that is its second argument, in the way that the first names. */
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(words[1], name) == 0)

int main(int count, char **words)
{
	char *path = words[2], *name = strrchr(path, '/') + 1, **rest = words + 2;
	pid_t child;
	int status = 0;
	if (IS("execv"))
		return execv(path, rest);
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
	if (IS("system"))
		return system(name) != 0;
	if (IS("spawn") ? posix_spawn(&child, path, NULL, NULL, rest, environ)
			: posix_spawnp(&child, name, NULL, NULL, rest, environ))
		return 2;
	return waitpid(child, &status, 0) < 0 || status;
}
