// Brings the C++ runtime into a program that has none. See plugin_host.c.
#include <stdexcept>

__attribute__((noinline)) static void thrower()
{
	throw std::runtime_error("thrown");
}

extern "C" int plugin_main()
{
	try {
		thrower();
	} catch (const std::runtime_error &) {
		return 0;
	}
	return 1;
}
