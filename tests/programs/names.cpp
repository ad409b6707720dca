/* C++ names. */
#include "marks.h"

#define KEPT __attribute__((noinline))

namespace net
{
struct Socket {
	KEPT Socket()
	{
		WORK();
	}
	KEPT int read(char *, unsigned long size) const
	{
		return (int)size;
	}
	KEPT int operator[](int index)
	{
		return index;
	}
};
} // namespace net

template <typename T> struct Box {
	KEPT T get()
	{
		return T();
	}
};

template <typename T> KEPT T twice(T value)
{
	return value + value;
}

KEPT int parse(int number)
{
	return number;
}

KEPT int parse(const char *text)
{
	return text[0];
}

int main()
{
	net::Socket socket;
	int sum = socket.read(nullptr, 0);
	sum += socket[0];
	sum += Box<int>().get();
	sum += twice(0);
	sum += parse(0);
	sum += parse("");
	sum += parse("");
	return sum;
}
