/* Stands in for a NativeAOT application, which is known by this export. */
#include <stdio.h>

char DotNetRuntimeDebugHeader[32] = "DNDH";

int main(void)
{
	puts("compiled ahead of time");
}
