/* Calls an empty function argv[1] times. */
#include <stdlib.h>

__attribute__((noinline)) static void empty(void)
{
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	for (long left = atol(argv[1]); left > 0; left--)
		empty();
	return 0;
}
