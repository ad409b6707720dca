/* Values that are in registers when a hook runs. */
#include <complex.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "scenario.h"

struct triple {
	long a, b, c;
};

struct mixed {
	long whole;
	double fraction;
};

static volatile long one = 1;

/* Each returns its value through a hook, in other registers than the rest. */
#define RETURNS(type, name, parameters, value) \
	CALLED type name parameters            \
	{                                      \
		WORK();                        \
		return value;                  \
	}

RETURNS(struct triple, rotate, (struct triple in), ((struct triple){in.b, in.c, in.a}))
RETURNS(struct mixed, mix, (long a, double b), ((struct mixed){a + 1, b / 2}))
RETURNS(__int128, widen, (long a, long b, long c, long d, long e, long f),
	(__int128)(a + 2 * b + 3 * c) << 64 | (d + 2 * e + 3 * f))
RETURNS(long double, third, (long double x), x / 3)
RETURNS(long double complex, turn, (long double x), __builtin_complex(x / 3, x / 7))

CALLED double add_all(int count, ...)
{
	va_list numbers;
	va_start(numbers, count);
	double sum = 0;
	while (count--)
		sum = 2 * sum + va_arg(numbers, double);
	va_end(numbers);
	WORK();
	return sum;
}

UNHOOKED static void pass_values(void)
{
	struct triple out = rotate((struct triple){one, 2, 3});
	REQUIRE(out.a == 2 && out.b == 3 && out.c == 1);
	struct mixed mixed = mix(one, (double)one);
	REQUIRE(mixed.whole == 2 && mixed.fraction == 0.5);
	REQUIRE(widen(one, one + 1, one + 2, one + 3, one + 4, one + 5) ==
		((__int128)14 << 64 | 32));
	REQUIRE(third(one) == 1.0L / 3);
	REQUIRE(turn(one) == __builtin_complex(1.0L / 3, 1.0L / 7));
	REQUIRE(add_all(8, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0) == 502);
}

static void (*repeated)(void);

LEAF(shift)

/* `shift` makes a tiny ring's blocks end at each of the hooks in turn. */
UNHOOKED static void *repeat(void *unused)
{
	for (int i = 0; i < 300; i++) {
		repeated();
		if (i % 3 == 0)
			shift();
	}
	return unused;
}

/* A hook's longest paths are at the start of a thread and of a process. */
UNHOOKED static void repeat_everywhere(void (*action)(void))
{
	repeated = action;
	run_thread(repeat);
	int status;
	if (!fork()) {
		repeat(NULL);
		_exit(0);
	}
	REQUIRE(wait(&status) > 0 && status == 0);
}

SCENARIO(values)
{
	repeat_everywhere(pass_values);
}

#ifdef __x86_64__
typedef double four __attribute__((vector_size(32)));
typedef double eight __attribute__((vector_size(64)));

#define VECTORS(type, feature)                                                      \
	__attribute__((target(feature))) RETURNS(                                   \
		type, blend_##type,                                                 \
		(type a, type b, type c, type d, type e, type f, type g, type h),   \
		a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h) UNHOOKED \
		__attribute__((target(feature))) CALLED void pass_##type(void)      \
	{                                                                           \
		type in;                                                            \
		for (unsigned i = 0; i < sizeof(in) / sizeof(in[0]); i++)           \
			in[i] = (double)(i + one);                                  \
		type out = blend_##type(in, in, in, in, in, in, in, in);            \
		for (unsigned i = 0; i < sizeof(in) / sizeof(in[0]); i++)           \
			REQUIRE(out[i] == 36 * in[i]);                              \
	}

VECTORS(four, "avx")
VECTORS(eight, "avx512f")

UNHOOKED static void pass_vectors(void)
{
	pass_four();
	if (__builtin_cpu_supports("avx512f"))
		pass_eight();
}

SCENARIO(vectors)
{
	repeat_everywhere(pass_vectors);
}

__attribute__((used)) KEPT void touches_nothing(void)
{
	WORK();
}

void call_misaligned(void);
__asm__(".text\n"
	"call_misaligned:\n"
	"	call touches_nothing\n"
	"	ret\n");

SCENARIO(misaligned)
{
	repeat_everywhere(call_misaligned);
}

struct registers {
	unsigned char vectors[32][64];
	unsigned long general[15];
	unsigned short masks[8];
};

__attribute__((used)) static struct registers given, found;

#define GENERAL "rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15"
#define LOW "0,1,2,3,4,5,6,7"
#define MIDDLE LOW ",8,9,10,11,12,13,14,15"
#define ALL MIDDLE ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define EACH(list, line) ".set at, 0\n.irp r," list "\n" line "\n.set at, at + 1\n.endr\n"

/* Fills every register from `given`, makes the call, and stores them in `found`. */
#define PROBE(name, load, store)                                                                 \
	void name(void);                                                                         \
	__asm__(".text\n" #name ":\n" EACH(GENERAL, "push %\\r") load EACH(                      \
		GENERAL,                                                                         \
		"mov given+2048+8*at(%rip), %\\r") "call touches_nothing\n" EACH(GENERAL,        \
										 "mov %\\r, "    \
										 "found+2048+8*" \
										 "at(%rip)")     \
			store EACH(                                                              \
				GENERAL,                                                         \
				"mov 112-8*at(%rsp), %\\r") "add $120, %rsp; vzeroupper; ret\n");

PROBE(probe_avx, EACH(MIDDLE, "vmovdqu given+64*at(%rip), %ymm\\r"),
      EACH(MIDDLE, "vmovdqu %ymm\\r, found+64*at(%rip)"))
PROBE(probe_avx512,
      EACH(ALL, "vmovdqu64 given+64*at(%rip), %zmm\\r")
	      EACH(LOW, "kmovw given+2168+2*at(%rip), %k\\r"),
      EACH(ALL, "vmovdqu64 %zmm\\r, found+64*at(%rip)")
	      EACH(LOW, "kmovw %k\\r, found+2168+2*at(%rip)"))

UNHOOKED static void probe(void)
{
	for (size_t i = 0; i < sizeof(given); i++)
		((unsigned char *)&given)[i] = i % 251 + 1;
	found = given;
	(__builtin_cpu_supports("avx512f") ? probe_avx512 : probe_avx)();
	REQUIRE(!memcmp(given.general, found.general, sizeof(given.general)));
	REQUIRE(!memcmp(&given, &found, sizeof(given)));
}

/* gcc keeps values in any register across a call that it sees to leave them alone. */
SCENARIO(every_register)
{
	repeat_everywhere(probe);
}
#endif
