#include "agent-native/formats.h"

enum {
	VECTOR_REGISTERS = 8
};

static bool is_among(char letter, const char *letters)
{
	while (*letters && *letters != letter)
		letters++;
	return *letters;
}

/* What it does not know may be a long double, a numbered argument, or the program's own kind. */
bool rt_format_fits_registers(const char *format, int spare)
{
	int spare_vectors = VECTOR_REGISTERS;
	for (const char *at = format; at && *at; at++) {
		if (*at != '%')
			continue;
		for (at++; (*at >= '0' && *at <= '9') || is_among(*at, ".-+ #'*"); at++)
			spare -= *at == '*';
		const char *length = at;
		while (is_among(*at, "lzhjt"))
			at++;
		if (is_among(*at, "dsuxcpiXo"))
			spare--;
		else if (is_among(*at, "fgeFGEaA") && at - length == (*length == 'l'))
			spare_vectors--;
		else if (!is_among(*at, "%m"))
			return false;
	}
	return spare >= 0 && spare_vectors >= 0;
}
