// What C++ adds: `this`, references, classes that are passed by their address, and exceptions.
#include <string>

#include "say.h"

enum class Level : unsigned char {
	low,
	high = 250
};

struct Empty {
};

struct Plain {
	long first, second;
	Plain() = default;
	Plain(const Plain &) = default;
};

struct Owner {
	long first, second;
	UNHOOKED ~Owner()
	{
		USE(first);
	}
};

struct Holder {
	Owner owner;
	Plain plain;
};

struct Base {
	int inherited;
};

struct take_Derived : virtual Base {
	__attribute__((noinline)) explicit take_Derived(int number)
	{
		USE(this);
		USE(number);
	}
};

struct Counter {
	KEPT Level take_method(Level level, const long &number)
	{
		USE(this);
		USE(number);
		volatile Level result = level;
		return result;
	}
};

KEPT long take_classes(Empty, Plain plain, long a, Holder holder, long b, long c, long d)
{
	USE(plain.first);
	USE(a);
	USE(holder.owner.second);
	USE(b);
	USE(c);
	USE(d);
	HIDE(d);
	return d;
}

KEPT Owner take_for_class(long first, long second)
{
	USE(first);
	USE(second);
	return {first, second};
}

KEPT std::string take_string(std::string text, int count)
{
	USE(count);
	return text;
}

KEPT long take_throwing(long number)
{
	if (number)
		throw number;
	return 0;
}

UNHOOKED int main()
{
	Counter counter;
	const long number = 4;
	bool is_high = counter.take_method(Level::high, number) == Level::high;
	printf("Counter::take_method(this=0x%lx, level=high, number=0x%lx) = %s\n",
	       ADDRESS(&counter), ADDRESS(&number), is_high ? "high" : "low");
	take_Derived derived(6);
	printf("take_Derived::take_Derived(this=0x%lx, number=6)\n", ADDRESS(&derived));
	printf("take_classes(#1=?, plain=?, a=1, holder=?, b=2, c=3, d=4) = %ld\n",
	       take_classes({}, {}, 1, {}, 2, 3, 4));
	printf("take_for_class(first=5, second=%ld) = ?\n", take_for_class(5, 6).second);
	printf("take_string(text=?, count=%zu) = ?\n", take_string("ab", 2).size());
	try {
		take_throwing(7);
	} catch (long thrown) {
		printf("take_throwing(number=%ld) = ?\n", thrown);
	}
}
