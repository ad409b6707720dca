/* Prints f(0) to f(3). With RT_STEPPING it computes them many times over, in single steps. */
#include <stdio.h>
#include <stdlib.h>

int f(long number);

int main(void)
{
	int rounds = getenv("RT_STEPPING") ? 12 : 1;
	long results[4] = {0};
	if (rounds > 1)
		__asm__ volatile("pushf; orl $0x100, (%rsp); popf");
	for (int i = 0; i < 4 * rounds; i++)
		results[i % 4] += f(i % 4);
	__asm__ volatile("pushf; andl $~0x100, (%rsp); popf");
	for (int i = 0; i < 4; i++)
		printf("%.2f\n", (double)results[i] / rounds);
	return 0;
}
