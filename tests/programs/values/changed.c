/* Functions whose values are not where their declarations say. */
#include <setjmp.h>

#include "say.h"

#define LOCAL static __attribute__((noinline))

struct pair {
	long first, second;
	double third;
};

static jmp_buf escape;
static volatile long sink = 1;

/* Its callers pass the fields in place of the pointer. */
LOCAL long take_promoted(const struct pair *pair, long after, double real)
{
	sink = pair->first + pair->second + after;
	USE(pair->third * real);
	return sink;
}

LOCAL long take_constant(int always, long varies, long unused, long last)
{
	sink = always * varies;
	sink = last;
	return 5;
}

LOCAL long take_swapped(long unused, long left, long right)
{
	long spare = left;
	left = right;
	right = spare;
	sink = left;
	sink = right;
	return sink;
}

/* Callers in this file need not pass the first. */
__attribute__((noinline)) long take_overwritten(long first, long second)
{
	first = second;
	sink = first;
	return sink;
}

INLINED long take_inlined(long number)
{
	sink = number;
	return number + 1;
}

KEPT long host(long other)
{
	return take_inlined(other + 100) * 3;
}

KEPT long callee(long number)
{
	return number * sink;
}

KEPT long take_tail(long number)
{
	return callee(number + 1);
}

KEPT __attribute__((ms_abi)) long take_foreign(long first, long second)
{
	sink = first;
	sink = second;
	return sink;
}

KEPT long take_jumping(long number)
{
	if (number)
		longjmp(escape, 1);
	return sink;
}

UNHOOKED int main(void)
{
	const long one = sink;
	for (long i = one; i <= 2 * one; i++) {
		const struct pair pair = {i, 20 * i, (double)i};
		printf("take_promoted(pair=0x%lx, after=%ld, real=%ld) = %ld\n", ADDRESS(&pair),
		       300 * i, 4 * i, take_promoted(&pair, 300 * i, (double)(4 * i)));
		printf("take_constant(always=7, varies=%ld, unused=%ld, last=%ld) = %ld\n", 10 * i,
		       20 * i, 30 * i, take_constant(7, 10 * i, 20 * i, 30 * i));
		printf("take_swapped(unused=%ld, left=%ld, right=%ld) = %ld\n", i, 11 * i, 22 * i,
		       take_swapped(i, 11 * i, 22 * i));
		printf("take_overwritten(first=%ld, second=%ld) = %ld\n", 5 * i, 6 * i,
		       take_overwritten(5 * i, 6 * i));
	}
	printf("take_foreign(first=8, second=9) = %ld\n", take_foreign(8, 9));
	sink = 2;
	printf("take_tail(number=20) = %ld\n", take_tail(20));
	if (!setjmp(escape))
		take_jumping(3);
	puts("take_jumping(number=3) = ?");
	return host(one) != 306;
}
