/* Fields without a name, which debug information leaves out, and gcc passes as integers. */
#include "say.h"

#define CASE(name, type)                                                       \
	KEPT long take_##name(type value, long first, double second)           \
	{                                                                      \
		USE(&value);                                                   \
		USE(first);                                                    \
		USE(second);                                                   \
		return 3;                                                      \
	}                                                                      \
	UNHOOKED static void call_##name(void)                                 \
	{                                                                      \
		type value = {};                                               \
		take_##name(value, 11, 0.5);                                   \
		printf("take_" #name "(value=?, first=11, second=0.5) = 3\n"); \
	}

typedef struct {
	float number;
	int : 8;
} beside;

typedef union {
	float number;
	int : 8;
} overlaid;

typedef struct {
	char : 8;
} alone;

typedef struct {
	float number;
	double padded;
} none;

CASE(beside, beside)
CASE(overlaid, overlaid)
CASE(alone, alone)
CASE(none, none)

UNHOOKED int main(void)
{
	call_beside();
	call_overlaid();
	call_alone();
	call_none();
}
