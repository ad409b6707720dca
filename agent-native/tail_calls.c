#include "agent-native/tail_calls.h"

#include <dlfcn.h>
#include <string.h>

#include "agent-native/dynamic_symbols.h"
#include "agent-native/formats.h"
#include "agent-native/jumps.h"
#include "agent-native/process.h"
#include "agent-native/values.h"
#include "proto/traced_targets.h"

/*
 * One more frame is nothing to these: each takes all its arguments in registers, returns once at
 * most, cares nothing for where it was called from, and is no part of a tail recursion. That cannot
 * be known of other code, which may itself end by a jump to dlopen.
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
	" __fgets_chk fputs puts fgetc getc getchar fputc putc putchar getline getdelim fseek"
	" perror vprintf vfprintf vdprintf vsnprintf vasprintf __vprintf_chk __vfprintf_chk"
	" __vsnprintf_chk vsyslog"
	/* Other processes and hosts. */
	" system popen pclose posix_spawn posix_spawnp accept accept4 connect shutdown recv"
	" __recv_chk recvfrom recvmsg recvmmsg send sendto sendmsg sendmmsg getaddrinfo"
	" gethostbyname getpwnam getpwuid msgrcv msgsnd mq_receive mq_timedreceive mq_send"
	" getrandom"
	/* Memory, and work that grows with it. */
	" malloc calloc realloc reallocarray aligned_alloc posix_memalign free malloc_trim mmap"
	" mmap64 munmap mremap mprotect madvise msync mlock memcpy memmove memset memcmp memchr"
	" memmem __memcpy_chk __memmove_chk __memset_chk explicit_bzero strlen strcmp strncmp"
	" strcpy strchr strstr strdup strndup qsort qsort_r regcomp regexec fnmatch iconv"
	/* C++: new, delete, join, a condition's wait, and an ostream's insert, put and flush. */
	" _Znwm _Znam _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm _ZNSt6thread4joinEv"
	" _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"
	" _ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l"
	" _ZNSo3putEc _ZNSo5flushEv ";

/* These are the same if their format says so. Each row has it in the next argument. */
static const char *const formatting[] = {
	" printf warn warnx ",
	" fprintf dprintf sprintf asprintf syslog __printf_chk ",
	" snprintf error __fprintf_chk __dprintf_chk __asprintf_chk __syslog_chk ",
	" __sprintf_chk ",
	" __snprintf_chk ",
};

static const enum rt_register arguments[] = {RT_RDI, RT_RSI, RT_RDX, RT_RCX, RT_R8, RT_R9};

enum {
	ARGUMENTS = sizeof(arguments) / sizeof(*arguments),
	/* In a mode, above RT_MODE_TELLS_TARGET: the format's number among those, from 1. */
	FORMAT_SHIFT = 5,
};

struct search {
	const void *slot;
	const struct link_map *module;
	uint32_t bits;
};

static bool is_listed(const char *name, const char *list)
{
	for (const char *at = list; (at = strstr(at + 1, name));) {
		if (at[-1] == ' ' && at[strlen(name)] == ' ')
			return true;
	}
	return false;
}

static void consider_import(void *context, const struct rt_imported *import)
{
	const char *name = import->name;
	struct search *search = context;
	if ((const void *)import->entry != search->slot || !*name)
		return;
	/* Another library's function of the same name may take other arguments. */
	if (strncmp(rt_version_needed(search->module, import->symbol), "GLIBC", strlen("GLIBC")))
		return;
	if (is_listed(name, callable))
		search->bits = RT_MODE_AFTER_TAIL_CALL;
	for (uint32_t row = 0; row < sizeof(formatting) / sizeof(*formatting); row++)
		search->bits |= is_listed(name, formatting[row]) ? (row + 1) << FORMAT_SHIFT : 0;
}

uint32_t rt_tail_bits(const uint8_t *return_address)
{
	if (!rt_is_jump(return_address))
		return 0;
	struct search search = {rt_jump_slot(return_address), NULL, RT_MODE_TELLS_TARGET};
	struct dl_find_object module;
	if (search.slot && _dl_find_object((void *)search.slot, &module) == 0) {
		search.module = module.dlfo_link_map;
		rt_visit_imports(search.module, consider_import, &search);
	}
	return search.bits;
}

uint32_t rt_tail_bits_of_new_site(const uint8_t *return_address)
{
	const uint32_t bits = rt_tail_bits(return_address);
	if (bits & RT_MODE_TELLS_TARGET && !rt_agent.ring.header->traced_targets) {
		const struct rt_ring_text room =
			rt_process_reserve_text(sizeof(uint64_t) + RT_TRACED_TARGETS_BYTES);
		rt_agent.ring.header->traced_targets =
			room.size ? room.offset + sizeof(uint64_t) : 0;
	}
	return bits;
}

bool rt_tail_call_can_return(uint32_t site_bits, uintptr_t stack)
{
	const int format = (uint8_t)site_bits >> FORMAT_SHIFT;
	if (!format || format > ARGUMENTS)
		return site_bits & RT_MODE_AFTER_TAIL_CALL;
	return rt_format_fits_registers(
		(const char *)rt_hooked_register(stack, arguments[format - 1]), ARGUMENTS - format);
}

void rt_tail_call_tell(uint32_t site_bits, uintptr_t stack)
{
	if (!(site_bits & RT_MODE_TELLS_TARGET) || rt_mode_in(site_bits) == RT_MODE_UNTIMED)
		return;
	const uint64_t target = rt_jump_destination(((const uint8_t **)stack)[-1], stack);
	const _Atomic uint64_t *traced = rt_traced_targets(&rt_agent.ring);
	if (target && traced &&
	    atomic_load_explicit(&traced[rt_traced_target_place(target)], memory_order_relaxed) ==
		    target)
		return;
	const uint64_t leave = rt_event_word(RT_SITE_PEXIT, site_bits, stack);
	rt_put_lanes(target, rt_note_word(RT_NOTE_TAIL_JUMP, leave >> RT_PAYLOAD_SHIFT));
}

void rt_tail_calls_forget(void)
{
	_Atomic uint64_t *traced = rt_traced_targets(&rt_agent.ring);
	for (size_t i = 0; traced && i < RT_TRACED_TARGETS; i++)
		atomic_store_explicit(&traced[i], 0, memory_order_relaxed);
}
