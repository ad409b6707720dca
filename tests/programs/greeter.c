/* A library to preload, which replaces the printf of plain.c. */
#include <unistd.h>

int printf(const char *format, ...)
{
	(void)format;
	return (int)write(STDOUT_FILENO, "preloaded\n", 10);
}
