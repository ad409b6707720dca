/* Says that it has started, and sleeps until its input ends. */
#include <stdio.h>

int main(void)
{
	puts("started");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}
