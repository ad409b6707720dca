/*
 * Opens files that the program may have open too. Closing any descriptor of a file releases the
 * process's fcntl locks on it. Safe in a child of vfork.
 */
#pragma once

/*
 * A descriptor to read a regular file by, which is safe to close; or -1. It is of a copy if the
 * program may hold a lock on the file. The arguments are as for openat().
 */
int rt_file_open(int folder, const char *path);

/* An empty file in memory that may grow to `size`, for the caller to close; or -1. */
int rt_file_make(const char *name, unsigned long size);
