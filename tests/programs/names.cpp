/* C++ names. */
#include "marks.h"

namespace net
{
struct Socket {
	KEPT Socket()
	{
		WORK();
	}
	KEPT int read(char *, unsigned long size) const
	{
		WORK();
		return (int)size;
	}
	KEPT int operator[](int index)
	{
		WORK();
		return index;
	}
};
} // namespace net

template <typename T> struct Box {
	KEPT T get()
	{
		WORK();
		return T();
	}
};

template <typename T> KEPT T twice(T value)
{
	WORK();
	return value + value;
}

KEPT int parse(int number)
{
	WORK();
	return number;
}

KEPT int parse(const char *text)
{
	WORK();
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
