#include "fuzz/harness.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

void rt_fuzz_fail(const char *file, int line, const char *what)
{
	dprintf(STDERR_FILENO, "%s:%d: broken promise: %s\n", file, line, what);
	abort();
}

bool rt_fuzz_refused(struct rt_error *err)
{
	if (!err)
		return false;
	if (!*rt_error_message(err) || rt_error_code(err) == ENOMEM)
		RT_REQUIRE_OK(err);
	rt_error_free(err);
	return true;
}

struct rt_bytes rt_fuzz_take(struct rt_bytes *input, size_t size)
{
	return input->failed ? rt_bytes_of("", 0) : rt_bytes_take(input, MIN(size, input->left));
}

struct rt_bytes rt_fuzz_take_sized(struct rt_bytes *input)
{
	size_t size = rt_bytes_number(input, 2);
	return rt_fuzz_take(input, size);
}

void *rt_fuzz_copy(struct rt_bytes bytes)
{
	void *copy = malloc(MAX(bytes.left, 1));
	RT_REQUIRE(copy);
	return bytes.left ? memcpy(copy, bytes.at, bytes.left) : copy;
}

int rt_fuzz_file(struct rt_bytes bytes)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	RT_REQUIRE(fd >= 0 && pwrite(fd, bytes.at, bytes.left, 0) == (ssize_t)bytes.left);
	return fd;
}

void rt_fuzz_read_text(const char *text)
{
	RT_REQUIRE(text);
	volatile size_t length = strlen(text);
	(void)length;
}

static int open_nothing(void *context, const char *path)
{
	(void)context;
	rt_fuzz_read_text(path);
	return -1;
}

const struct rt_debug_opener rt_fuzz_no_debug_files = {.open = open_nothing};

/* The product sees one core, and so starts no workers, whose turns no input would repeat. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cores)
{
	(void)pid;
	CPU_ZERO_S(size, cores);
	CPU_SET_S(0, size, cores);
	return 0;
}

/* The linker's bounds of the counters that libFuzzer reads after each input. */
extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];

static uint64_t inputs_run, inputs_digest;

static void print_digest(void)
{
	dprintf(STDERR_FILENO, "digest %016" PRIx64 "\n", inputs_digest);
}

/*
 * Coverage varies a little with addresses, inodes and clocks, and would steer each run elsewhere.
 * So if RT_FUZZ_SEEDS gives their number, libFuzzer is shown something new in each seed and nothing
 * in any other input.
 */
static void hide_coverage(const uint8_t *data, size_t size)
{
	const char *seeds = getenv("RT_FUZZ_SEEDS");
	if (!seeds)
		return;
	if (!inputs_run)
		atexit(print_digest);
	inputs_digest = XXH64(data, size, inputs_digest);
	size_t counters = __stop___sancov_cntrs - __start___sancov_cntrs;
	bool is_seed = ++inputs_run <= strtoull(seeds, NULL, 10);
	memset(__start___sancov_cntrs, 0, counters);
	__start___sancov_cntrs[inputs_run % counters] = is_seed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct rt_fuzz_parser *parser = rt_fuzz_parsers;
	while (size && parser->run && parser->letter != (char)data[0])
		parser++;
	if (!size || !parser->run)
		return -1;
	parser->run(rt_bytes_of(data + 1, size - 1));
	hide_coverage(data, size);
	return 0;
}
