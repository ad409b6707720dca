// Classes whose debug information, from gcc, suggests the wrong way of passing them.
#include "say.h"

struct Scaled {
	long first, second;
	Scaled() = default;
	Scaled(const Scaled &other, int factor);
};

namespace pixels
{
struct Point {
	int x, y;
};
} // namespace pixels

struct Point {
	double x, y;
	Point() = default;
	Point(const pixels::Point &other);
};

struct OnlyAssigned {
	long first, second;
	OnlyAssigned &operator=(OnlyAssigned &&other);
};

struct Hollow {
	struct {
	} nothing[24];
};

template <typename Class> KEPT Class take_one(Class value, long first, long second)
{
	USE(&value);
	USE(first);
	USE(second);
	return {};
}

template <typename Class> UNHOOKED static void call(const char *name)
{
	take_one<Class>({}, 11, 22);
	printf("take_one<%s>(value=?, first=11, second=22) = ?\n", name);
}

UNHOOKED int main()
{
	call<Scaled>("Scaled");
	call<Point>("Point");
	call<OnlyAssigned>("OnlyAssigned");
	call<Hollow>("Hollow");
}
