/* Plans a file, writes every stub and patch into memory, and prints what that came to. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "instrument/plan/plan.h"

static long microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool write_function(const struct rt_plan *plan, const struct rt_planned_function *function)
{
	const struct rt_placement placement = {0};
	uint8_t *stub = malloc(function->stub_size), bytes[16];
	bool is_written = stub && rt_plan_write_stub(plan, function, &placement, stub);
	const struct rt_patch *patches = plan->patches.items + function->patches.first;
	for (uint32_t i = 0; i < function->patches.count; i++)
		is_written &= rt_plan_write_patch(plan, function, &patches[i], &placement, bytes);
	free(stub);
	return is_written;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	long start = microseconds();
	struct rt_plan plan;
	struct rt_error *err =
		rt_plan_make(open(argv[1], O_RDONLY), argv[1], &rt_debug_opener_direct, &plan);
	if (err) {
		fprintf(stderr, "%s\n", rt_error_message(err));
		return 1;
	}
	size_t patched = 0;
	RT_VECTOR_EACH (function, &plan.functions)
		patched += !function->skipped && write_function(&plan, function);
	printf("microseconds %ld\n", microseconds() - start);
	printf("functions %zu\npatched %zu\n", plan.functions.count, patched);
	return 0;
}
