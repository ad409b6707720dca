#include "agent-native/tail_calls.h"

#include <dlfcn.h>
#include <string.h>

#include "agent-native/dynamic_symbols.h"

/*
 * One more frame is nothing to these: each takes all its arguments in registers, returns once at
 * most, cares nothing for where it was called from, and is no part of a tail recursion. That cannot
 * be known of other code, nor of printf, which may take arguments on the stack.
 */
static const char callable[] =
	/* Waiting. */
	" sleep usleep nanosleep clock_nanosleep thrd_sleep pause sched_yield sigsuspend sigwait"
	" sigwaitinfo sigtimedwait wait wait3 wait4 waitid waitpid poll ppoll select pselect"
	" epoll_wait epoll_pwait epoll_pwait2 __poll_chk __ppoll_chk aio_suspend"
	/* Threads and locks. */
	" pthread_create pthread_join pthread_timedjoin_np pthread_once pthread_barrier_wait"
	" pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_mutex_unlock"
	" pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_timedrdlock"
	" pthread_rwlock_timedwrlock pthread_rwlock_unlock pthread_spin_lock pthread_cond_wait"
	" pthread_cond_timedwait pthread_cond_clockwait pthread_cond_signal pthread_cond_broadcast"
	" sem_wait sem_timedwait sem_clockwait sem_post mtx_lock mtx_timedlock mtx_unlock cnd_wait"
	" cnd_timedwait cnd_signal cnd_broadcast thrd_join semop semtimedop flock lockf lockf64"
	/* Files. */
	" open open64 openat openat64 creat creat64 close read readv pread pread64 preadv preadv64"
	" write writev pwrite pwrite64 pwritev pwritev64 __read_chk __pread_chk __pread64_chk ioctl"
	" fcntl fcntl64 fsync fdatasync sync syncfs sync_file_range sendfile sendfile64 splice"
	" copy_file_range ftruncate ftruncate64 fallocate fallocate64 posix_fallocate"
	" posix_fallocate64 stat stat64 lstat lstat64 fstat fstat64 fstatat fstatat64 statx access"
	" readlink realpath rename renameat unlink unlinkat remove mkdir rmdir opendir readdir"
	" readdir64 closedir scandir scandir64 nftw nftw64 glob glob64 tcdrain"
	/* Streams. */
	" fopen fopen64 fclose fflush fread fwrite fread_unlocked fwrite_unlocked __fread_chk fgets"
	" __fgets_chk fputs puts fgetc getc getchar fputc putc putchar getline getdelim fseek "
	"perror"
	" vprintf vfprintf vdprintf vsnprintf vasprintf __vprintf_chk __vfprintf_chk"
	" __vsnprintf_chk vsyslog"
	/* Other processes and hosts. */
	" system popen pclose posix_spawn posix_spawnp accept accept4 connect shutdown recv"
	" __recv_chk recvfrom recvmsg recvmmsg send sendto sendmsg sendmmsg getaddrinfo"
	" gethostbyname getpwnam getpwuid msgrcv msgsnd mq_receive mq_timedreceive mq_send "
	"getrandom"
	/* Memory, and work that grows with it. */
	" malloc calloc realloc reallocarray aligned_alloc posix_memalign free malloc_trim mmap"
	" mmap64 munmap mremap mprotect madvise msync mlock memcpy memmove memset memcmp memchr"
	" memmem __memcpy_chk __memmove_chk __memset_chk explicit_bzero strlen strcmp strncmp "
	"strcpy"
	" strchr strstr strdup strndup qsort qsort_r regcomp regexec fnmatch iconv"
	/* C++: new, delete, join, a condition's wait, and an ostream's insert, put and flush. */
	" _Znwm _Znam _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm _ZNSt6thread4joinEv"
	" _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"
	" _ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l"
	" _ZNSo3putEc _ZNSo5flushEv ";

struct search {
	const void *slot;
	const struct link_map *module;
	bool is_callable;
};

static void consider_import(void *context, const char *name, size_t symbol, void *_Atomic *slot,
			    bool is_call)
{
	(void)is_call;
	struct search *search = context;
	if ((const void *)slot != search->slot || !*name)
		return;
	/* Another library's function of the same name may take other arguments. */
	if (strncmp(rt_version_needed(search->module, symbol), "GLIBC", strlen("GLIBC")))
		return;
	for (const char *at = callable; (at = strstr(at + 1, name));)
		search->is_callable |= at[-1] == ' ' && at[strlen(name)] == ' ';
}

/* If the instruction at `*code` begins with these bytes, moves past them. */
static bool skip(const uint8_t **code, const char *bytes)
{
	const bool matches = strncmp((const char *)*code, bytes, strlen(bytes)) == 0;
	*code += matches ? strlen(bytes) : 0;
	return matches;
}

static const uint8_t *follow(const uint8_t *displacement)
{
	int32_t distance;
	memcpy(&distance, displacement, sizeof(distance));
	return displacement + sizeof(distance) + distance;
}

bool rt_tail_call_can_return(const uint8_t *code)
{
	static const char jump[] = "\xe9", endbr64[] = "\xf3\x0f\x1e\xfa", bound[] = "\xf2",
			  jump_by_slot[] = "\xff\x25";
	/* To the PLT, unless the code was compiled to do without. */
	if (skip(&code, jump)) {
		code = follow(code);
		skip(&code, endbr64);
		skip(&code, bound);
	}
	if (!skip(&code, jump_by_slot))
		return false;
	struct dl_find_object module;
	if (_dl_find_object((void *)follow(code), &module) != 0)
		return false;
	struct search search = {follow(code), module.dlfo_link_map, false};
	rt_visit_imports(search.module, consider_import, &search);
	return search.is_callable;
}
