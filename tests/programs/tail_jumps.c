/* Functions that end by a jump to code that is not traced, or by one that only may lead there. */
#include <setjmp.h>
#include <sys/wait.h>

#include "scenario.h"

int library_nap(unsigned microseconds);
long library_sum(long a, long b, long c, long d, long e, long f, long g, long h);
int library_twice(int (*callback)(int));
void *library_caller(void);

enum {
	NAP_US = 20000
};

LEAF(after)

CALLED int own(unsigned x)
{
	WORK();
	return x + 1;
}

CALLED int nap(unsigned microseconds)
{
	return library_nap(microseconds);
}

CALLED long sum(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return library_sum(a, b, c, d, e, f, h, g);
}

CALLED int callback(int x)
{
	WORK();
	return x;
}

CALLED int twice(void)
{
	return library_twice(callback);
}

CALLED void *caller(void)
{
	return library_caller();
}

SCENARIO(library)
{
	int naps = nap(NAP_US);
	after();
	long total = sum(1, 2, 3, 4, 5, 6, 7, 8);
	int calls = twice();
	printf("%d %ld %d %td\n", naps, total, calls, (char *)caller() - (char *)library);
	WORK();
}

typedef int target(unsigned);

struct methods {
	target *near, *between[30], *far;
};

static target *volatile chosen;
target *table[2], *variable;

CALLED int by_register(unsigned x)
{
	return chosen(x);
}

CALLED int by_variable(unsigned x)
{
	return variable(x);
}

CALLED int by_member(unsigned x, const struct methods *methods)
{
	return methods->near(x);
}

CALLED int by_far_member(unsigned x, long b, long c, long d, const struct methods *methods)
{
	return methods->far(x);
}

CALLED int by_index(unsigned x, long index)
{
	return table[index](x);
}

/* Each kind of jump leads to a traced function, then to another, and then back. */
SCENARIO(pointers)
{
	for (int round = 0; round < 3; round++) {
		chosen = variable = table[1] = round == 1 ? library_nap : own;
		const struct methods near = {.near = chosen}, far = {.far = chosen};
		by_register(0);
		by_variable(0);
		by_member(0, &near);
		by_far_member(0, 0, 0, 0, &far);
		by_index(0, 1);
		/* At the same place on the stack as a target would be. */
		own(0);
	}
	WORK();
}

CALLED int direct(unsigned x)
{
	return own(x);
}

/* By the end, the collector has long known that `own` is traced. */
SCENARIO(many)
{
	chosen = own;
	for (long left = number_argument(0); left; left--) {
		direct(0);
		by_register(0);
	}
	chosen = library_nap;
	by_register(NAP_US);
	WORK();
}

/* Enough calls for a function to prove tiny, if its tail call did not count. */
SCENARIO(naps)
{
	for (long left = number_argument(0); left; left--) {
		nap(1);
		after();
		for (int i = 0; i < 1000; i++)
			own(0);
	}
	WORK();
}

SCENARIO(serve)
{
	for (;;) {
		meet_test("ready");
		if (feof(stdin))
			return;
		nap(NAP_US);
		after();
	}
}

CALLED void request(unsigned microseconds)
{
	nap(microseconds);
	WORK();
}

SCENARIO(requests)
{
	for (int i = 0; i < 5; i++)
		request(i == 2 ? NAP_US : 1);
	WORK();
}

static jmp_buf way_out;

CALLED int escape(int x)
{
	longjmp(way_out, x);
}

CALLED int abandon(void)
{
	return library_twice(escape);
}

CALLED pid_t split(void)
{
	return fork();
}

SCENARIO(odd_ends)
{
	if (!setjmp(way_out))
		abandon();
	if (!split()) {
		nap(0);
		after();
		_exit(0);
	}
	after();
	wait(NULL);
	WORK();
}

#define SHOW(name, parameters, ...)         \
	CALLED int name parameters          \
	{                                   \
		return printf(__VA_ARGS__); \
	}

SHOW(five, (int a), "%d %5s %% %-*lld %zx\n", a, "b", 3, 4LL, (size_t)5)
SHOW(eight_doubles, (double a), "%f %lf %g %g %e %g %g %.1f\n", a, a, a, a, a, a, a, a + 1)
SHOW(six, (int a, int b, int c, int d, int e, int f, int g), "%d %d %d %d %*d\n", b, c, d, e, f, g)
SHOW(wide, (long double a), "%Lf\n", a)
/* NOLINTNEXTLINE(clang-diagnostic-format): glibc takes it for a long double. */
SHOW(wide_too, (long double a), "%llf\n", a)
SHOW(nine_doubles,
     (double a, double b, double c, double d, double e, double f, double g, double h, double i),
     "%g %g %g %g %g %g %g %g %g\n", a, b, c, d, e, f, g, h, i)

CALLED int four(FILE *out, int a)
{
	return fprintf(out, "%d %d %d %d\n", a, 2, 3, 4);
}

CALLED int five_after_a_stream(FILE *out, int a, int b, int c, int d, int e, int f)
{
	return fprintf(out, "%d %d %d %d %d\n", b, c, d, e, f);
}

SCENARIO(formats)
{
	five(1);
	eight_doubles(1);
	four(stdout, 1);
	six(1, 2, 3, 4, 5, 6, 7);
	wide(1.5L);
	wide_too(2.5L);
	nine_doubles(1, 2, 3, 4, 5, 6, 7, 8, 9);
	five_after_a_stream(stdout, 1, 2, 3, 4, 5, 6);
	WORK();
}
