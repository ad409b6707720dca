/* Bytes as hexadecimal text, and back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In lower case. `out` takes two characters for each byte, and a NUL. */
void rt_hex_write(const uint8_t *bytes, size_t size, char *out);

/* In either case. False unless all of `text` is pairs of digits, and at most `room` of them. */
bool rt_hex_read(const char *text, uint8_t *out, size_t room, size_t *size);
