/* Stands where a call made in it could do harm, says "ready", and goes on at the end of input. */
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t listing;
static atomic_bool is_over;

static void say(const char *line)
{
	is_over = write(STDOUT_FILENO, line, strlen(line)) < 0;
}

static void await_input(void)
{
	char letter;
	is_over = read(STDIN_FILENO, &letter, 1) <= 0;
}

static void *change_ids(void *unused)
{
	while (!is_over && seteuid(geteuid()) == 0)
		continue;
	return unused;
}

static int ids(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, change_ids, NULL);
	say("ready\n");
	await_input();
	return pthread_join(thread, NULL);
}

static int note_module(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)module, (void)size, (void)unused;
	sem_post(&listing);
	pthread_mutex_lock(&table);
	pthread_mutex_unlock(&table);
	return 1;
}

static void *list_modules(void *unused)
{
	dl_iterate_phdr(note_module, NULL);
	return unused;
}

static int modules(void)
{
	say("ready\n");
	await_input();
	pthread_t thread;
	sem_init(&listing, 0, 0);
	pthread_mutex_lock(&table);
	pthread_create(&thread, NULL, list_modules, NULL);
	sem_wait(&listing);
	say("listing\n");
	await_input();
	pthread_mutex_unlock(&table);
	return pthread_join(thread, NULL);
}

static void on_fiber(void)
{
	say("ready\n");
	await_input();
}

struct fiber {
	char data[16384], stack[1024];
};

/* Link with -z now: lazy binding needs more stack than this. */
static int run_fiber(struct fiber *fiber)
{
	static ucontext_t outside, inside;
	memset(fiber->data, 'x', sizeof(fiber->data) - 1);
	fiber->data[sizeof(fiber->data) - 1] = '\0';
	getcontext(&inside);
	inside.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof(fiber->stack)};
	inside.uc_link = &outside;
	makecontext(&inside, on_fiber, 0);
	swapcontext(&outside, &inside);
	return strspn(fiber->data, "x") != sizeof(fiber->data) - 1;
}

static void on_signal(int number)
{
	(void)number;
}

static int masked_wait(void)
{
	signal(SIGUSR1, on_signal);
	sigset_t mask;
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	say("ready\n");
	return ppoll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, NULL, &mask) != 1;
}

int main(int count, char **arguments)
{
	static struct fiber in_data;
	struct fiber in_stack;
	switch (count == 2 ? *arguments[1] : 0) {
	case 'i':
		return ids();
	case 'm':
		return modules();
	case 'd':
		return run_fiber(&in_data);
	case 's':
		return run_fiber(&in_stack);
	case 'w':
		return masked_wait();
	default:
		return 2;
	}
}
