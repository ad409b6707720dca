/* Functions that gcc -O2 clones or splits. */
#include "scenario.h"

#define CLONED static __attribute__((noinline))

static volatile int input = 3, sink;

struct pair {
	int first, second;
};

CLONED int field_of(const struct pair *pair)
{
	sink = pair->second;
	return 1;
}

#ifndef __clang__
__attribute__((optimize("ipa-cp-clone")))
#endif
CLONED int
scaled(int x, int mode)
{
	int sum = 0;
	for (int i = 0; i < x * 100; i++)
		sum += mode == 1 ? sink / mode : mode == 2 ? sink % mode : input / (mode + sink);
	return sum;
}

CALLED __attribute__((cold)) void complain(void)
{
	WORK();
}

CLONED int checked(int x)
{
	if (x < 0) {
		complain();
		return sink;
	}
	return x + sink;
}

LEAF(heavy)

#define TWICE(code) code code

/* gcc inlines the test alone. clang would inline it all, and leave no call to count. */
#ifdef __clang__
__attribute__((noinline))
#endif
static void
split(int x)
{
	if (__builtin_expect(!x, 1))
		return;
	TWICE(TWICE(TWICE(heavy(); sink = x; sink = x * 3;)))
}

SCENARIO(clones)
{
	struct pair pair = {input, input};
	int sum = field_of(&pair);
	sum += scaled(input, 1);
	sum += scaled(input, 2);
	sum += scaled(input, input);
	sum += checked(input);
	sum += checked(-input);
	split(input);
	split(input);
	split(input);
	printf("%d\n", sum);
}
