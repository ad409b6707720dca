/* Reads its own code in the way that -DWAY says, and prints what it found. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "marks.h"

typedef const unsigned char byte;

extern byte __executable_start[], etext[], __start_guarded[], __stop_guarded[];

__attribute__((section("guarded"))) KEPT long first(long number)
{
	return (number * 3) + 1;
}

__attribute__((section("guarded"))) KEPT long second(long number)
{
	return (number * 5) + 2;
}

KEPT long unread(long number)
{
	return (number * 7) + 3;
}

KEPT unsigned sum(byte *start, size_t size)
{
	unsigned total = 0;
	for (size_t i = 0; i < size; i++)
		total = (total * 31) + start[i];
	return total;
}

static unsigned (*volatile hidden_sum)(byte *start, size_t size) = sum;
static volatile size_t size = 16;

KEPT long apply(long (*function)(long))
{
	return function(1) + 1;
}

KEPT long look(void)
{
#if WAY == 1
	return sum((byte *)first, size);
#elif WAY == 2
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return ((long (*)(long))memcpy(page, (byte *)first, 4 * size))(4);
#elif WAY == 3
	return hidden_sum(__start_guarded, __stop_guarded - __start_guarded);
#else
	unsigned total = 0;
	for (byte *at = __executable_start; at < etext; at++)
		total = (total * 31) + *at;
	return total;
#endif
}

int main(void)
{
	printf("%ld %ld\n", look(), first(1) + second(1) + apply(unread));
}
