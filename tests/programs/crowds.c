/* Programs that ask much of the collector. */
#include <sys/wait.h>

#include "scenario.h"

CALLED void work(void)
{
	__asm__ volatile("");
}

/* The first word of a field of the process's status. */
UNHOOKED static const char *status_of(pid_t pid, const char *field)
{
	static char text[4096];
	snprintf(text, sizeof(text), "/proc/%d/status", pid);
	FILE *file = fopen(text, "re");
	REQUIRE(file);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	const char *value = strstr(text, field) + strlen(field);
	return value + strspn(value, " \t");
}

/* Says how much of its ring the child has filled when it first has to wait. */
SCENARIO(forks_a_busy_child)
{
	meet_test("ready");
	pid_t child = fork();
	if (child == 0) {
		for (int i = 0; i < 250000; i++)
			work();
		getchar();
		_exit(0);
	}
	while (*status_of(child, "State:") != 'S')
		usleep(1000);
	puts(strtol(status_of(child, "RssShmem:"), NULL, 10) < 2048 ? "little" : "much");
	REQUIRE(wait(NULL) == child);
}

CALLED void hold_buffer(int depth) /* NOLINT(misc-no-recursion) */
{
	char buffer[16 << 10];
	__asm__ volatile("" : : "r"(buffer) : "memory");
	if (depth)
		hold_buffer(depth - 1);
	work();
	__asm__ volatile("");
}

UNHOOKED static void *call_from_unhooked_code(void *nothing)
{
	for (int i = 0; i < 2; i++) {
		hold_buffer(1);
		work();
	}
	return nothing;
}

SCENARIO(has_large_frames)
{
	run_thread(call_from_unhooked_code);
}
