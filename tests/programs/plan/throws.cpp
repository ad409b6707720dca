// Throws through frames that have destructors; and out of a fault, if it is built for that.
#include <csignal>
#include <cstdio>
#include <stdexcept>

#define KEEP extern "C" __attribute__((noinline))

namespace
{
int destroyed;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};
} // namespace

KEEP int thrower(int number)
{
	if (number % 2)
		throw std::runtime_error("odd");
	return number;
}

KEEP int passer(int number)
{
	const Guard guard;
	return thrower(number) + 1;
}

KEEP int catcher(int number)
{
	try {
		return passer(number);
	} catch (const std::exception &) {
		return -1;
	}
}

#ifdef FAULTS
KEEP int loader(const volatile int *address)
{
	return *address + address[1];
}

KEEP int fault_catcher(const volatile int *address)
{
	try {
		return address[2] ? 0 : 1;
	} catch (int) {
	}
	try {
		return loader(address);
	} catch (int number) {
		return number;
	}
}
#endif

int main()
{
	int sum = 0;
	for (int i = 0; i < 10; i++)
		sum += catcher(i);
#ifdef FAULTS
	struct sigaction action = {};
	action.sa_handler = [](int number) { throw number; };
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	const volatile int *volatile nowhere = nullptr;
	sum += fault_catcher(nowhere);
#endif
	std::printf("%d %d\n", sum, destroyed);
}
