/* See twin_first.c. */
#include <stdio.h>

// clang-format off
__attribute__((noinline)) static void twin(int last) { if (last) printf("%s:%d 2\n", __FILE__, __LINE__); }
// clang-format on

void second(void)
{
	twin(0);
	twin(1);
}
