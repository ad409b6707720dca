/* For programs that print each call of their take_* functions as `replay` is to show it. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "../marks.h"

/* The compiler must have the value, and knows nothing of it afterwards. */
#define HIDE(value) __asm__ volatile("" : "+rm"(value))

/* Where the value is used. It comes after the enter hook, as real work would. */
#define USE(value)                                         \
	do {                                               \
		volatile __typeof__(value) kept = (value); \
		(void)kept;                                \
	} while (0)

#define ADDRESS(pointer) ((unsigned long)(uintptr_t)(pointer))
