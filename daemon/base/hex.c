#include "base/hex.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void rt_hex_write(const uint8_t *bytes, size_t size, char *out)
{
	*out = '\0';
	for (size_t i = 0; i < size; i++)
		snprintf(out + (2 * i), sizeof("ff"), "%02x", bytes[i]);
}

bool rt_hex_read(const char *text, uint8_t *out, size_t room, size_t *size)
{
	size_t digits = strspn(text, "0123456789abcdefABCDEF");
	*size = digits / 2;
	if (text[digits] || digits % 2 || *size > room)
		return false;
	for (size_t i = 0; i < *size; i++)
		out[i] = strtoul((char[]){text[2 * i], text[(2 * i) + 1], 0}, NULL, 16);
	return true;
}
