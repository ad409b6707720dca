#include "agent-native/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "agent-native/gate.h"

/* Above every descriptor that is open. Without /proc, above those of most programs. */
static int descriptor_bound(void)
{
	static const char label[] = "\nFDSize:";
	char status[512] = "";
	const long fd =
		RT_SYSCALL(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		RT_SYSCALL(SYS_read, fd, status, sizeof(status) - 1);
		RT_SYSCALL(SYS_close, fd);
	}
	const char *found = strstr(status, label);
	return found ? (int)strtol(found + strlen(label), NULL, 10) : FD_SETSIZE;
}

/* Asked in this way, the kernel tells of the process's own locks too. */
static bool has_any_lock(int fd)
{
	struct flock lock = {.l_type = F_WRLCK};
	return RT_SYSCALL(SYS_fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* A process has no lock on a file that it has not open. One that can be read is preferred. */
static int locked_descriptor_of(const struct stat *file)
{
	int found = -1;
	for (int fd = 0, bound = descriptor_bound(); fd < bound; fd++) {
		struct stat other;
		if (RT_SYSCALL(SYS_fstat, fd, &other) < 0 || other.st_ino != file->st_ino ||
		    other.st_dev != file->st_dev || !has_any_lock(fd))
			continue;
		if ((RT_SYSCALL(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_WRONLY)
			return fd;
		found = fd;
	}
	return found;
}

int rt_file_make(const char *name, unsigned long size)
{
	/* Growing past the limit would raise SIGXFSZ. */
	struct rlimit limit;
	if (RT_SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) < 0 || size > limit.rlim_cur)
		return -1;
	return (int)RT_SYSCALL(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

static bool fill(int copy, int original, long size)
{
	const long bytes = RT_SYSCALL(SYS_ftruncate, copy, size) < 0
				   ? -1
				   : RT_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
						MAP_SHARED, copy, 0);
	if (bytes < 0)
		return false;
	const long got = RT_SYSCALL(SYS_pread64, original, bytes, size, 0);
	RT_SYSCALL(SYS_munmap, bytes, size);
	return got == size;
}

int rt_file_open(int folder, const char *path)
{
	/* Closing this kind releases nothing, and opening it wakes no device or FIFO. */
	const long handle = RT_SYSCALL(SYS_openat, folder, path, O_PATH | O_CLOEXEC);
	if (handle < 0)
		return -1;
	struct stat file;
	const bool is_known = RT_SYSCALL(SYS_fstat, handle, &file) == 0;
	RT_SYSCALL(SYS_close, handle);
	if (is_known && !S_ISREG(file.st_mode))
		return -1;
	const int locked = is_known ? locked_descriptor_of(&file) : -1;
	if (locked < 0)
		return (int)RT_SYSCALL(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	/* Not the program's own descriptor: in the collector, that would keep its flock alive. */
	const int copy = rt_file_make(basename(path), file.st_size);
	if (copy < 0 || fill(copy, locked, file.st_size))
		return copy;
	RT_SYSCALL(SYS_close, copy);
	return -1;
}
