/* Has a thread that a careless stop would harm, says "ready", and tells its fate at end of input.
 */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	STARVED_NS = 300000000
};

static void say(const char *line)
{
	puts(line);
	fflush(stdout);
}

static void await_end_of_input(void)
{
	for (char letter; read(STDIN_FILENO, &letter, 1) > 0;)
		continue;
}

static int has_text(pid_t thread, const char *name, const char *wanted)
{
	char path[64], text[2048] = "";
	snprintf(path, sizeof(path), "/proc/%d/%s", thread, name);
	int fd = open(path, O_RDONLY);
	if (read(fd, text, sizeof(text) - 1) < 0)
		_exit(0);
	close(fd);
	return strstr(text, wanted) != NULL;
}

/* The kernel clears `rseq_cs` only when it finds the thread outside the sequence, or aborts that.
 */
static int is_resumed_within_sequence(void)
{
	struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
	long turns = 10000000;
	int is_resumed = 0;
	__asm__ volatile(
		".pushsection .data.rel.ro, \"aw\"\n"
		".balign 32\n"
		"1: .quad 0, 2f, 3f - 2f, 4f\n"
		".popsection\n"
		"lea 1b(%%rip), %%rax\n"
		"mov %%rax, %[sequence]\n"
		"2: cmpq $0, %[sequence]\n"
		"je 5f\n"
		"dec %[turns]\n"
		"jnz 2b\n"
		"3: jmp 4f\n"
		"5: inc %[is_resumed]\n"
		"jmp 4f\n"
		".long %c[signature]\n"
		"4:"
		: [sequence] "+m"(area->rseq_cs), [turns] "+r"(turns), [is_resumed] "+r"(is_resumed)
		: [signature] "i"(RSEQ_SIG)
		: "rax", "cc");
	return is_resumed;
}

static const char *restartable_sequence(void)
{
	int resumed = 0;
	say(__rseq_size ? "ready" : "there is no rseq");
	while (!poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0))
		resumed += is_resumed_within_sequence();
	return resumed ? "a sequence went on after other code had run" : "right";
}

/* A splice always goes to one of the kernel's workers, which waits in it. */
static const char *io_uring_worker(void)
{
	struct io_uring ring;
	int from[2], to[2];
	if (io_uring_queue_init(1, &ring, 0) || pipe(from) || pipe(to))
		return "there is no io_uring";
	io_uring_prep_splice(io_uring_get_sqe(&ring), from[0], -1, to[1], -1, 1, 0);
	io_uring_submit(&ring);
	say("ready");
	await_end_of_input();
	struct io_uring_cqe *done;
	if (write(from[1], "x", 1) != 1 || io_uring_wait_cqe(&ring, &done))
		abort();
	return done->res == 1 ? "right" : "the splice was broken off";
}

static void keep_to(int cpu)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000000000) + now.tv_nsec;
}

static _Atomic pid_t starved;

/* Until a tracer has come and gone, unless that one has more patience. */
static void take_cpu_at_signal(int number)
{
	int was_traced = 0, is_traced = 0;
	for (long start = now_ns(); is_traced >= was_traced && now_ns() - start < STARVED_NS;) {
		was_traced = is_traced;
		is_traced = !has_text(starved, "status", "TracerPid:\t0");
	}
	_exit(number);
}

static void *poll_for_events(void *cpu)
{
	keep_to(*(int *)cpu);
	int set = epoll_create1(0);
	struct epoll_event event = {EPOLLIN};
	epoll_ctl(set, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	starved = gettid();
	return epoll_wait(set, &event, 1, 1000000) < 0 ? strerror(errno) : "right";
}

/* First prints the id of a rival, which a SIGUSR1 has keep one thread from its only CPU. */
static const char *starved_thread(void)
{
	int cpu = sched_getcpu();
	pthread_t thread;
	pthread_create(&thread, NULL, poll_for_events, &cpu);
	while (!starved)
		sched_yield();
	signal(SIGUSR1, take_cpu_at_signal);
	pid_t rival = fork();
	if (!rival) {
		keep_to(cpu);
		if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){2}))
			_exit(1);
		await_end_of_input();
		_exit(0);
	}
	while (!has_text(rival, "stat", ") S ") && !has_text(rival, "stat", ") Z "))
		continue;
	printf("%d\n", rival);
	say("ready");
	await_end_of_input();
	void *fate;
	pthread_join(thread, &fate);
	int status;
	wait(&status);
	return WEXITSTATUS(status) == SIGUSR1 ? fate : "the rival did not take the CPU";
}

int main(int count, char **arguments)
{
	const char *kind = count == 2 ? arguments[1] : "";
	say(!strcmp(kind, "rseq")	? restartable_sequence()
	    : !strcmp(kind, "io_uring") ? io_uring_worker()
					: starved_thread());
	return 0;
}
