// A little of each shape of code and of parameter, as a first input for the fuzzers. It never runs.
#define KEEP __attribute__((noinline))

int use(long number);

namespace seed
{
enum Colour {
	RED,
	GREEN = -4
};

struct Pair {
	float weight;
	int count : 5;
	const char *name;
};

struct Guard {
	~Guard()
	{
		use(0);
	}
	KEEP Colour paint(Pair pair, double share, const char *name) const;
};

Colour Guard::paint(Pair pair, double share, const char *name) const
{
	return use(pair.count + *name) > share ? RED : GREEN;
}

KEEP int choose(unsigned char which, long number)
{
	switch (which) {
	case 0:
		return use(number) + 1;
	case 1:
		return use(number * 3);
	case 2:
		return 7;
	case 3:
		return use(use(number));
	case 4:
		return use(4) - 2;
	default:
		__builtin_trap();
	}
}

KEEP Pair catches(int number)
{
	try {
		const Guard guard;
		while (use(number))
			number--;
	} catch (Colour) {
		use(-1);
	}
	return {1, number, "caught"};
}

KEEP bool tiny(int (*next)(long))
{
	return next && next(1);
}
} // namespace seed
