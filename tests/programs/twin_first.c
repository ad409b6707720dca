/* With twin_second.c: two static functions of one name. Each prints where it is. */
#include <stdio.h>

void second(void);

// clang-format off
__attribute__((noinline)) static void twin(void) { printf("%s:%d 1\n", __FILE__, __LINE__); }
// clang-format on

int main(void)
{
	twin();
	second();
	return 0;
}
