/* What syscall() goes on to for an exec. They take its arguments. */
#pragma once

long rt_raw_execve(long number, const char *path, char *const argv[], char *const envp[]);
long rt_raw_execveat(long number, int fd, const char *path, char *const argv[], char *const envp[],
		     int flags);
