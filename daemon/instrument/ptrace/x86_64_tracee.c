#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "instrument/ptrace/loader_locks.h"
#include "instrument/ptrace/tracee.h"
#include "instrument/ptrace/x86_64_frame.h"
#include "proto/clock.h"

extern const char rt_call_code[], rt_call_code_signalled[], rt_call_code_end[];

/* The borrowed memory has a page of code, then the stack, then the strings. */
enum {
	CODE_BYTES = 4096,
	STACK_TOP = 256 << 10,
	BORROWED_BYTES = 1 << 20,
	DIRECTION_FLAG = 0x400,
	SYSCALL_STOP = SIGTRAP | 0x80,
	EVENT_STOP = 0x100,
	/* With this glibc has every thread change its ids, and holds a lock of dlopen's meanwhile.
	 */
	SIGSETXID = 33,
	MOST_CALL_SECONDS = 10,
	RECHECK_NS = 1000000,
};

#define SIGNAL_BIT(signal) ((uint64_t)1 << ((signal) - 1))

/* A fault whose signal is blocked would take the program's handler away. */
static const uint64_t held_back =
	~(SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
	  SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));

struct rt_tracee {
	const struct rt_address_space *space;
	/* In the C library: `syscall; ret`, the return from a handler, and __errno_location. */
	uintptr_t system_call, restorer, errno_location;
	/* What x86_64_call.S finds on its stack, which stays aligned. */
	struct {
		_Alignas(16) uintptr_t address;
		uintptr_t try_lock, unlock;
	} lock;
	struct rt_xstate_layout layout;

	/* 0 once it has gone. */
	pid_t thread;
	struct rt_thread_state_x86 saved;
	/* The mask of a wait like ppoll. `saved` has the one from before it. */
	uint64_t blocked_in_wait;
	struct rt_covered_bytes covered;
	uintptr_t frame, borrowed, next_text;
	/* Signals from elsewhere that came during a call. They are sent again after it. */
	uint64_t deferred;
};

RT_DEFINE_CLEANUP(struct rt_tracee, rt_tracee_free)

/* Looking only near a function saves reading the whole library into the process. */
static uintptr_t find_near(const struct rt_address_space *space, uintptr_t function,
			   const char *bytes, size_t size)
{
	char code[2 * CODE_BYTES];
	uintptr_t start = function - CODE_BYTES;
	const char *found = rt_address_space_read(space, start, code, sizeof(code))
				    ? memmem(code, sizeof(code), bytes, size)
				    : NULL;
	return found ? start + (found - code) : 0;
}

static struct rt_error *find_in_libc(struct rt_tracee *tracee)
{
	static const char system_call[] = "\x0f\x05\xc3",
			  restorer[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
	const struct rt_address_space *space = tracee->space;
	const struct rt_mapping *libc = rt_mappings_find(&space->mappings, RT_LIBC_GLOB);
	tracee->errno_location = rt_address_space_symbol(space, libc, "__errno_location").address;
	tracee->system_call =
		find_near(space, rt_address_space_symbol(space, libc, "getpid").address,
			  system_call, sizeof(system_call) - 1);
	tracee->restorer =
		find_near(space, rt_address_space_symbol(space, libc, "sigaction").address,
			  restorer, sizeof(restorer) - 1);
	tracee->lock.address = rt_find_loader_locks(space);
	tracee->lock.try_lock =
		rt_address_space_symbol(space, libc, "pthread_mutex_trylock").address;
	tracee->lock.unlock = rt_address_space_symbol(space, libc, "pthread_mutex_unlock").address;
	if (rt_address_space_is_gone(space))
		return rt_address_space_gone();
	if (!tracee->system_call || !tracee->restorer || !tracee->errno_location ||
	    !tracee->lock.address || !tracee->lock.try_lock || !tracee->lock.unlock)
		return rt_error_new(
			"its C library is not one that ringtrace knows; use `ringtrace record`");
	return NULL;
}

struct rt_error *rt_tracee_new(const struct rt_address_space *space, struct rt_tracee **out)
{
	RT_CLEANUP(rt_tracee_free_at) struct rt_tracee *tracee = calloc(1, sizeof(*tracee));
	if (!tracee)
		return rt_error_no_memory();
	tracee->space = space;
	tracee->layout = rt_xstate_layout();
	RT_TRY(find_in_libc(tracee));
	*out = RT_TAKE(tracee);
	return NULL;
}

void rt_tracee_free(struct rt_tracee *tracee)
{
	free(tracee);
}

static bool request(const struct rt_tracee *tracee, enum __ptrace_request what, uintptr_t address,
		    const void *data)
{
	return tracee->thread && ptrace(what, tracee->thread, address, data) == 0;
}

/* Gives the signal, SYSCALL_STOP, or EVENT_STOP beside a signal; or 0 if the thread has gone. */
static int next_stop(struct rt_tracee *tracee)
{
	int status;
	/* Not by its id: if another thread execs and takes that over, nothing would wake us. */
	if (!tracee->thread || waitpid(-1, &status, __WALL) < 0 || !WIFSTOPPED(status)) {
		tracee->thread = 0;
		return 0;
	}
	return WSTOPSIG(status) | (status >> 16 ? EVENT_STOP : 0);
}

void rt_hurry(bool is_urgent)
{
	sched_setscheduler(0, is_urgent ? SCHED_FIFO : SCHED_OTHER,
			   &(struct sched_param){is_urgent});
}

struct rt_error *rt_tracee_stop(struct rt_tracee *tracee, pid_t thread, struct rt_standpoint *out)
{
	tracee->thread = thread;
	tracee->frame = tracee->borrowed = tracee->deferred = 0;
	if (!request(tracee, PTRACE_SEIZE, 0, (void *)PTRACE_O_TRACESYSGOOD))
		return rt_error_coded(errno == EPERM ? EPERM : EAGAIN,
				      "ptrace is denied: a debugger has attached, or a security "
				      "policy forbids it");
	rt_hurry(true);
	/* Seizing waits for an exec that is under way, after which the thread has its process's id.
	 */
	if (!request(tracee, PTRACE_INTERRUPT, 0, NULL)) {
		tracee->thread = tracee->space->pid;
		request(tracee, PTRACE_INTERRUPT, 0, NULL);
	}
	int stop = next_stop(tracee);
	struct user_regs_struct *registers = &tracee->saved.registers;
	bool is_ours = stop == (EVENT_STOP | SIGTRAP);
	bool was_read =
		stop && rt_read_registers(tracee->thread, stop & EVENT_STOP && !is_ours, registers);
	bool is_gone = rt_address_space_is_gone(tracee->space);
	if (!is_ours || !was_read || is_gone ||
	    !request(tracee, PTRACE_GETSIGMASK, sizeof(uint64_t), &tracee->saved.blocked_signals)) {
		request(tracee, PTRACE_DETACH, 0,
			(void *)(uintptr_t)(stop & EVENT_STOP ? 0 : stop));
		rt_hurry(false);
		return is_gone ? rt_address_space_gone()
			       : rt_error_coded(EAGAIN,
						"it is stopped, or takes one signal after another");
	}
	*out = (struct rt_standpoint){
		.address = registers->rip,
		.call = rt_was_waiting(registers) ? (long)registers->orig_rax : -1,
		.arguments = {registers->rdi, registers->rsi, registers->rdx, registers->r10,
			      registers->r8, registers->r9},
		.was_cut_short = rt_was_cut_short(registers),
	};
	return NULL;
}

uintptr_t rt_tracee_interrupted_address(const struct rt_tracee *tracee, uint64_t caught_signals)
{
	return rt_find_signal_frame(tracee->space, &tracee->saved, caught_signals,
				    tracee->restorer);
}

bool rt_tracee_loader_is_busy(const struct rt_tracee *tracee)
{
	return rt_loader_is_busy(tracee->space, tracee->lock.address);
}

static struct user_regs_struct registers_at(const struct rt_tracee *tracee, uintptr_t address,
					    uintptr_t stack)
{
	struct user_regs_struct registers = tracee->saved.registers;
	registers.rip = address;
	registers.rsp = stack;
	registers.orig_rax = -1;
	registers.eflags &= ~DIRECTION_FLAG;
	return registers;
}

/* Leaves the stop for next_stop() to take. */
static bool stops_before(uint64_t deadline_ns)
{
	sigset_t child, before;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &before);
	siginfo_t event = {0};
	bool is_late = false;
	while (!is_late &&
	       waitid(P_ALL, 0, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0 &&
	       !event.si_pid) {
		sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = RECHECK_NS});
		is_late = rt_clock_ns(CLOCK_MONOTONIC) > deadline_ns;
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return !is_late;
}

static void send_deferred(const struct rt_tracee *tracee)
{
	for (int signal = 1; tracee->thread && signal <= SIGSYS; signal++) {
		if (tracee->deferred & SIGNAL_BIT(signal))
			kill(tracee->space->pid, signal);
	}
}

/* The call may hold locks, so it cannot be taken back. It will return through the frame. */
static struct rt_error *abandon_call(struct rt_tracee *tracee)
{
	request(tracee, PTRACE_INTERRUPT, 0, NULL);
	int stop = next_stop(tracee);
	request(tracee, PTRACE_DETACH, 0, (void *)(uintptr_t)(stop & EVENT_STOP ? 0 : stop));
	send_deferred(tracee);
	pid_t thread = tracee->thread;
	tracee->thread = 0;
	return rt_error_new(
		"its thread %d has not finished our call in %d s, and is left to do so; "
		"restart the process if it stays stuck",
		thread, MOST_CALL_SECONDS);
}

/* Lets the thread run until `wanted`, at `address` unless that is 0. */
static struct rt_error *run_until(struct rt_tracee *tracee, int wanted, uintptr_t address,
				  struct user_regs_struct *registers)
{
	const uint64_t deadline = rt_clock_ns(CLOCK_MONOTONIC) + MOST_CALL_SECONDS * 1000000000ULL;
	for (uintptr_t passed_on = 0;;) {
		request(tracee, wanted == SYSCALL_STOP ? PTRACE_SYSCALL : PTRACE_CONT, 0,
			(void *)passed_on);
		if (wanted == SIGURG && !stops_before(deadline))
			return abandon_call(tracee);
		int stop = next_stop(tracee);
		if (!stop || !request(tracee, PTRACE_GETREGS, 0, registers))
			return rt_address_space_gone();
		if ((stop == wanted || stop & wanted & EVENT_STOP) &&
		    (!address || registers->rip == address))
			return NULL;
		passed_on = stop == SIGSTOP || stop == SIGSETXID ? stop : 0;
		siginfo_t signal;
		if (stop & EVENT_STOP || passed_on ||
		    !request(tracee, PTRACE_GETSIGINFO, 0, &signal))
			continue;
		if (stop != SIGURG && signal.si_code > 0)
			return rt_error_new("the call that was made in it failed with SIG%s, and "
					    "was taken back",
					    sigabbrev_np(stop));
		tracee->deferred |= SIGNAL_BIT(stop);
	}
}

struct rt_error *rt_tracee_system_call(struct rt_tracee *tracee, long number,
				       const uint64_t arguments[static 6], long *result)
{
	struct user_regs_struct registers =
		registers_at(tracee, tracee->system_call, tracee->frame);
	registers.rax = number;
	registers.rdi = arguments[0];
	registers.rsi = arguments[1];
	registers.rdx = arguments[2];
	registers.r10 = arguments[3];
	registers.r8 = arguments[4];
	registers.r9 = arguments[5];
	/* In this order, as only the frame could bring the mask back. */
	request(tracee, PTRACE_SETREGS, 0, &registers);
	request(tracee, PTRACE_SETSIGMASK, sizeof(held_back), &held_back);
	/* It stops on the way in, and on the way out. */
	RT_TRY(run_until(tracee, SYSCALL_STOP, 0, &registers));
	RT_TRY(run_until(tracee, SYSCALL_STOP, 0, &registers));
	*result = (long)registers.rax;
	return NULL;
}

static struct rt_error *map(struct rt_tracee *tracee, uintptr_t *address, size_t size,
			    int protection)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (*address ? MAP_FIXED : 0);
	long result;
	RT_TRY(rt_tracee_system_call(
		tracee, SYS_mmap, (uint64_t[6]){*address, size, protection, flags, -1}, &result));
	if (result < 0)
		return rt_error_system((int)-result, "it cannot map memory");
	*address = result;
	return NULL;
}

static bool save_vectors(struct rt_tracee *tracee, uintptr_t kind)
{
	struct iovec xstate = {tracee->saved.xstate, sizeof(tracee->saved.xstate)};
	bool was_read = request(tracee, PTRACE_GETREGSET, kind, &xstate);
	tracee->saved.xstate_kind = kind;
	tracee->saved.xstate_size = xstate.iov_len;
	return was_read;
}

struct rt_error *rt_tracee_borrow(struct rt_tracee *tracee)
{
	if (!rt_stack_is_bounded(tracee->space, tracee->thread, &tracee->saved.registers))
		return rt_error_coded(EAGAIN, "its threads stay on stacks that have no guard page");
	struct rt_proc_status status = {0};
	if (rt_handler_ends_wait(&tracee->saved.registers))
		rt_error_free(rt_proc_status(tracee->thread, &status));
	tracee->blocked_in_wait = status.blocked_signals;
	if (!save_vectors(tracee, NT_X86_XSTATE) &&
	    (errno != ENODEV || !save_vectors(tracee, NT_PRFPREG)))
		return errno == ESRCH ? rt_address_space_gone()
				      : rt_error_system(errno, "cannot read its vector registers");
	rt_abort_sequence(tracee->space, tracee->thread, &tracee->saved.registers);
	tracee->frame = rt_write_signal_frame(tracee->space, &tracee->saved, &tracee->layout,
					      tracee->restorer, &tracee->covered);
	if (!tracee->frame)
		return rt_error_coded(EAGAIN, "its stack has no room");

	RT_TRY(map(tracee, &tracee->borrowed, BORROWED_BYTES, PROT_READ | PROT_WRITE));
	tracee->next_text = tracee->borrowed + STACK_TOP;
	/* Never writable to the process, so MemoryDenyWriteExecute has no objection. */
	RT_TRY(map(tracee, &tracee->borrowed, CODE_BYTES, PROT_READ | PROT_EXEC));
	if (!rt_address_space_write(tracee->space, tracee->borrowed, rt_call_code,
				    rt_call_code_end - rt_call_code))
		return rt_error_new(
			"the kernel lets no debugger write code into it; use `ringtrace record`");
	return NULL;
}

uintptr_t rt_tracee_put(struct rt_tracee *tracee, const char *text)
{
	uintptr_t address = tracee->next_text;
	size_t size = strlen(text) + 1;
	if (size > tracee->borrowed + BORROWED_BYTES - address ||
	    !rt_address_space_write(tracee->space, address, text, size))
		return 0;
	tracee->next_text += size;
	return address;
}

struct rt_error *rt_tracee_call(struct rt_tracee *tracee, uintptr_t function,
				const uint64_t arguments[static 3], uint64_t *result)
{
	uintptr_t stack = tracee->borrowed + STACK_TOP - sizeof(tracee->lock);
	if (!rt_address_space_write(tracee->space, stack, &tracee->lock, sizeof(tracee->lock)))
		return rt_address_space_gone();
	struct user_regs_struct registers = registers_at(tracee, tracee->borrowed, stack);
	registers.rbx = tracee->frame;
	registers.rbp = tracee->errno_location;
	registers.r12 = function;
	registers.r13 = arguments[0];
	registers.r14 = arguments[1];
	registers.r15 = arguments[2];
	request(tracee, PTRACE_SETREGS, 0, &registers);
	/* Only here, where its handler has a stack, and its system calls are not taken for ours. */
	uint64_t mask = held_back & (tracee->saved.blocked_signals | ~SIGNAL_BIT(SIGSETXID));
	request(tracee, PTRACE_SETSIGMASK, sizeof(mask), &mask);
	RT_TRY(run_until(tracee, SIGURG, tracee->borrowed + (rt_call_code_signalled - rt_call_code),
			 &registers));
	*result = registers.r12;
	return registers.r14 ? rt_error_coded(EAGAIN, "it is loading a library") : NULL;
}

/* The mask from before the wait comes back first, and may let in what the wait keeps out. */
static bool wait_could_end_wrongly(const struct rt_tracee *tracee)
{
	uint64_t open = ~tracee->saved.blocked_signals;
	if (!(tracee->blocked_in_wait & open))
		return false;
	struct rt_proc_status status = {0};
	rt_error_free(rt_proc_status(tracee->thread, &status));
	uint64_t due = (status.pending_signals | tracee->deferred) & status.caught_signals;
	return !(due & open & ~tracee->blocked_in_wait);
}

/* The kernel starts a system call again only on its way out of a stop like the first. */
static void restore(struct rt_tracee *tracee)
{
	long unused;
	if (tracee->borrowed)
		rt_error_free(rt_tracee_system_call(tracee, SYS_munmap,
						    (uint64_t[6]){tracee->borrowed, BORROWED_BYTES},
						    &unused));
	struct user_regs_struct registers;
	request(tracee, PTRACE_INTERRUPT, 0, NULL);
	rt_error_free(run_until(tracee, EVENT_STOP, 0, &registers));

	if (wait_could_end_wrongly(tracee))
		rt_rewind_call(&tracee->saved.registers);
	request(tracee, PTRACE_SETREGSET, tracee->saved.xstate_kind,
		&(struct iovec){tracee->saved.xstate, tracee->saved.xstate_size});
	request(tracee, PTRACE_SETSIGMASK, sizeof(uint64_t), &tracee->saved.blocked_signals);
	request(tracee, PTRACE_SETREGS, 0, &tracee->saved.registers);
	rt_address_space_write(tracee->space, tracee->frame, tracee->covered.bytes,
			       tracee->covered.size);
	send_deferred(tracee);
}

void rt_tracee_release(struct rt_tracee *tracee)
{
	if (tracee->frame && tracee->thread)
		restore(tracee);
	/* If it was killed meanwhile, its parent hears of that only after we have. */
	if (!request(tracee, PTRACE_DETACH, 0, NULL))
		next_stop(tracee);
	rt_hurry(false);
}
