/* Each kind of value, in registers and on the stack. */
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "say.h"

enum colour {
	BLACK = -1,
	RED = 1,
	GREEN = 200
};

typedef const char *name;

struct point {
	int x, y;
};

struct mixed {
	double weight;
	char tag[3];
};

struct large {
	long words[5];
};

struct __attribute__((packed)) crooked {
	char tag;
	int number;
};

KEPT long take_integers(signed char a, unsigned char b, short c, unsigned short d, int e,
			unsigned f, long g, unsigned long h, signed char i, short j, int k)
{
	USE(a);
	USE(b);
	USE(c);
	USE(d);
	USE(e);
	USE(f);
	USE(g);
	USE(h);
	USE(i);
	USE(j);
	USE(k);
	long result = g + 1;
	HIDE(result);
	return result;
}

KEPT double take_reals(float a, double b, double c, double d, double e, double f, double g,
		       double h, float i, double j, long double k)
{
	USE(a);
	USE(b);
	USE(c);
	USE(d);
	USE(e);
	USE(f);
	USE(g);
	USE(h);
	USE(i);
	USE(j);
	USE(k);
	volatile double result = b;
	return result;
}

KEPT float take_float(float a)
{
	volatile float result = a * 2;
	return result;
}

KEPT bool take_small(bool yes, bool no, char letter, enum colour known, enum colour negative,
		     enum colour other, bool late, enum colour later)
{
	USE(yes);
	USE(no);
	USE(letter);
	USE(known);
	USE(negative);
	USE(other);
	USE(late);
	USE(later);
	volatile bool result = yes;
	return result;
}

KEPT enum colour take_colour(int number)
{
	HIDE(number);
	return (enum colour)number;
}

KEPT __int128 take_wide(int before, __int128 wide, long after)
{
	USE(before);
	USE(after);
	volatile __int128 result = wide;
	return result;
}

KEPT name take_strings(const char *plain, char *empty, name none, const char *odd, void *pointer,
		       const unsigned char *bytes, const char *large)
{
	USE(empty);
	USE(none);
	USE(odd);
	USE(pointer);
	USE(bytes);
	USE(large);
	name result = plain + 1;
	HIDE(result);
	return result;
}

KEPT int take_structs(struct point point, int a, struct mixed mixed, double b, struct large large,
		      struct crooked crooked, long c, long d, long e, long f)
{
	USE(point.y);
	USE(a);
	USE(mixed.weight);
	USE(mixed.tag[1]);
	USE(b);
	USE(large.words[4]);
	USE(crooked.number);
	USE(c);
	USE(d);
	USE(e);
	USE(f);
	HIDE(a);
	return a;
}

KEPT struct large take_for_struct(long first, long second)
{
	USE(first);
	return (struct large){{second}};
}

KEPT void take_several(int count, double scale, ...)
{
	va_list rest;
	va_start(rest, scale);
	USE(va_arg(rest, double) * scale * count);
	va_end(rest);
}

KEPT int take_assigned(int number, int other)
{
	number += other;
	HIDE(number);
	return number;
}

KEPT int other(int secret)
{
	HIDE(secret);
	return secret;
}

static UNHOOKED void numbers(void)
{
	printf("take_integers(a=%d, b=%d, c=%d, d=%d, e=%d, f=%u, g=%ld, h=%lu, i=-9, j=-10, k=11) "
	       "= %ld\n",
	       SCHAR_MIN, UCHAR_MAX, SHRT_MIN, USHRT_MAX, INT_MIN, UINT_MAX, LONG_MIN, ULONG_MAX,
	       take_integers(SCHAR_MIN, UCHAR_MAX, SHRT_MIN, USHRT_MAX, INT_MIN, UINT_MAX, LONG_MIN,
			     ULONG_MAX, -9, -10, 11));
	printf("take_reals(a=0.1, b=0.1, c=-2.5, d=1e+300, e=inf, f=-0, g=6, h=7, i=-8.25, "
	       "j=3.141592653589793, k=1.5e+4000) = %g\n",
	       take_reals(0.1F, 0.1, -2.5, 1e300, __builtin_inf(), -0.0, 6, 7, -8.25F,
			  3.141592653589793, 1.5e4000L));
	printf("take_float(a=1.25) = %g\n", take_float(1.25F));
	printf("take_small(yes=true, no=false, letter='q', known=GREEN, negative=BLACK, other=7, "
	       "late=true, later=RED) = %s\n",
	       take_small(true, false, 'q', GREEN, BLACK, (enum colour)7, true, RED) ? "true"
										     : "false");
	printf("take_colour(number=200) = %s\n", take_colour(200) == GREEN ? "GREEN" : "another");
	const __int128 wide = -((__int128)1 << 100);
	if (take_wide(1, wide, 2) == wide)
		puts("take_wide(before=1, wide=-1267650600228229401496703205376, after=2) = "
		     "-1267650600228229401496703205376");
}

static UNHOOKED void others(void)
{
	char large[300] = "", empty[] = "";
	memset(large, 'x', sizeof(large) - 1);
	printf("take_strings(plain=\"héllo\", empty=\"\", none=null, "
	       "odd=\"a\\\"\\n\\\\\\x1b[0m\\xff\", "
	       "pointer=0x%lx, bytes=0x%lx, large=\"%.128s\"...) = \"%s\"\n",
	       ADDRESS(empty), ADDRESS(large), large,
	       take_strings("héllo", empty, NULL, "a\"\n\\\033[0m\377", empty,
			    (unsigned char *)large, large));
	printf("take_structs(point=?, a=3, mixed=?, b=4.5, large=?, crooked=?, c=6, d=7, e=8, f=9) "
	       "= %d\n",
	       take_structs((struct point){1, 2}, 3, (struct mixed){0.5, "ab"}, 4.5,
			    (struct large){{1}}, (struct crooked){1, 2}, 6, 7, 8, 9));
	printf("take_for_struct(first=1, second=%ld) = ?\n", take_for_struct(1, 2).words[0]);
	take_several(2, 0.5, 3.0);
	puts("take_several(count=2, scale=0.5)");
	printf("take_assigned(number=1, other=2) = %d\n", take_assigned(1, 2));
}

UNHOOKED int main(void)
{
	numbers();
	others();
	return other(1) - 1;
}
