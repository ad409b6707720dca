/* Finds system calls that x86-64 code makes by itself, where the agent cannot see them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Bits. */
enum rt_own_call {
	RT_OWN_SECCOMP = 1,
	RT_OWN_CLOCK_BAN = 2,
	RT_OWN_THREAD_POINTER = 4,
};

/* To one of the first eight registers: in the form that compilers use, or as `movq` by hand. */
static inline bool rt_has_move(const uint8_t *start, const uint8_t *end, uint8_t to, uint32_t value)
{
	const uint8_t move[] = {0xb8 + to, value, value >> 8, value >> 16, value >> 24};
	const uint8_t wide[] = {0x48, 0xc7, 0xc0 + to, value, value >> 8, value >> 16, value >> 24};
	return memmem(start, end - start, move, sizeof(move)) ||
	       memmem(start, end - start, wide, sizeof(wide));
}

/* For the `syscall` at `call`, which the instructions from `setup` prepare. */
static inline unsigned rt_own_calls_at(const uint8_t *setup, const uint8_t *call)
{
	enum {
		RAX = 0,
		RDI = 7,
		ANY = -1,
	};
	/* The numbers are x86-64's, whatever we run on. */
	static const struct {
		int32_t number, first_argument;
		enum rt_own_call kind;
	} calls[] = {
		{317, ANY, RT_OWN_SECCOMP},	      /* seccomp */
		{157, 22, RT_OWN_SECCOMP},	      /* prctl(PR_SET_SECCOMP) */
		{157, 26, RT_OWN_CLOCK_BAN},	      /* prctl(PR_SET_TSC) */
		{158, 0x1002, RT_OWN_THREAD_POINTER}, /* arch_prctl(ARCH_SET_FS) */
	};
	unsigned found = 0;
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		const int32_t argument = calls[i].first_argument;
		if (rt_has_move(setup, call, RAX, calls[i].number) &&
		    (argument == ANY || rt_has_move(setup, call, RDI, argument)))
			found |= calls[i].kind;
	}
	return found;
}

/* Most bytes like a `syscall` are part of a distance. Its top, 00 or ff ff, begins no real code. */
static inline bool rt_may_be_code(const uint8_t *at, const uint8_t *end)
{
	return end - at < 2 || (at[0] && (at[0] & at[1]) != 0xff);
}

/* By the rarer byte of `syscall`, 0f 05, which is far quicker than decoding. */
static inline unsigned rt_own_calls_in(const uint8_t *code, size_t size)
{
	enum {
		SETUP_BYTES = 64
	};
	unsigned found = 0;
	for (const uint8_t *at = code; (at = memchr(at, 0x05, code + size - at)); at++) {
		if (at > code && at[-1] == 0x0f && rt_may_be_code(at + 1, code + size))
			found |= rt_own_calls_at(
				at - code > SETUP_BYTES ? at - 1 - SETUP_BYTES : code, at - 1);
	}
	return found;
}
