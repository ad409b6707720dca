/* The smallest program with a tree. */
#include <stdio.h>

#include "marks.h"

CALLED int square(int x)
{
	WORK();
	return x * x;
}

CALLED int sum_of_squares(int a, int b)
{
	int first = square(a);
	return first + square(b);
}

CALLED void show(int number)
{
	printf("%d\n", number);
}

int main(void)
{
	show(sum_of_squares(3, 4));
	return 0;
}
