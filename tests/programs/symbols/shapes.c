/* Functions that compilers inline, clone and split, and frames whose size varies. */
#include <alloca.h>

#define NOINLINE __attribute__((noinline))

volatile int sink;

static inline __attribute__((always_inline)) void leaf(int value)
{
	sink += value;
}

static inline int recursive(int n)
{
	return n < 2 ? n : recursive(n - 1) + recursive(n - 2);
}

static NOINLINE int cloned(int unused, int factor, int value)
{
	return factor * value + sink;
}

static NOINLINE __attribute__((cold)) void complain(void)
{
	sink++;
}

NOINLINE void with_cold_piece(int value)
{
	if (value == 3) {
		complain();
		leaf(value);
		complain();
	}
	sink++;
}

NOINLINE void touch(void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

/* gcc has another instruction for each of these alignments. */
#define REALIGNED(bytes)                          \
	NOINLINE void realigned_##bytes(void)     \
	{                                         \
		_Alignas(bytes) char buffer[256]; \
		touch(buffer);                    \
	}

REALIGNED(64)
REALIGNED(256)
REALIGNED(65536)

NOINLINE void growing(int size)
{
	touch(alloca(size));
	leaf(size);
	realigned_64();
	realigned_256();
	realigned_65536();
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 8 * argc; i++) {
		sink = recursive(i) + cloned(i, 7, sink);
		with_cold_piece(i);
		growing(16 + 48 * i);
	}
}
