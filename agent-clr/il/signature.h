/* Reads and extends signature blobs (ECMA-335 II.23.2). Errors are as in body.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum rt_sig_element {
	RT_SIG_VOID = 0x01,
	RT_SIG_BOOLEAN = 0x02,
	RT_SIG_CHAR = 0x03,
	RT_SIG_I1 = 0x04,
	RT_SIG_U1 = 0x05,
	RT_SIG_I2 = 0x06,
	RT_SIG_U2 = 0x07,
	RT_SIG_I4 = 0x08,
	RT_SIG_U4 = 0x09,
	RT_SIG_I8 = 0x0a,
	RT_SIG_U8 = 0x0b,
	RT_SIG_R4 = 0x0c,
	RT_SIG_R8 = 0x0d,
	RT_SIG_STRING = 0x0e,
	RT_SIG_PTR = 0x0f,
	RT_SIG_BYREF = 0x10,
	RT_SIG_VALUETYPE = 0x11,
	RT_SIG_CLASS = 0x12,
	RT_SIG_VAR = 0x13,
	RT_SIG_ARRAY = 0x14,
	RT_SIG_GENERICINST = 0x15,
	RT_SIG_TYPEDBYREF = 0x16,
	RT_SIG_I = 0x18,
	RT_SIG_U = 0x19,
	RT_SIG_FNPTR = 0x1b,
	RT_SIG_OBJECT = 0x1c,
	RT_SIG_SZARRAY = 0x1d,
	RT_SIG_MVAR = 0x1e,
	RT_SIG_CMOD_REQD = 0x1f,
	RT_SIG_CMOD_OPT = 0x20,
	RT_SIG_SENTINEL = 0x41,
	RT_SIG_PINNED = 0x45,
};

/* In the first byte of a signature. */
enum {
	RT_SIG_KIND_MASK = 0x0f,
	RT_SIG_KIND_VARARG = 0x05,
	RT_SIG_KIND_LOCALS = 0x07,
	RT_SIG_KIND_UNMANAGED = 0x09,
	RT_SIG_GENERIC = 0x10,
	RT_SIG_HAS_THIS = 0x20,
};

/* Types that nest deeper than this are refused. */
#define RT_SIG_MAX_DEPTH 64
#define RT_SIG_MAX_NUMBER_SIZE 4

/* Borrowed bytes. */
struct rt_sig_blob {
	const uint8_t *bytes;
	size_t size;
};

/* A cursor. The first failure stays in `error`; from then on, every read gives 0. */
struct rt_sig_reader {
	const uint8_t *at, *end;
	const char *error;
};

struct rt_sig_reader rt_sig_open(struct rt_sig_blob blob);

/* The next byte, which stays unread; 0 at the end. */
uint8_t rt_sig_peek(const struct rt_sig_reader *reader);
uint8_t rt_sig_read_byte(struct rt_sig_reader *reader);

/* A compressed unsigned integer. */
uint32_t rt_sig_read_number(struct rt_sig_reader *reader);

/* A TypeDef, TypeRef or TypeSpec token. */
uint32_t rt_sig_read_token(struct rt_sig_reader *reader);

/* What follows the element type of an RT_SIG_ARRAY. Returns the rank. */
uint32_t rt_sig_read_array_shape(struct rt_sig_reader *reader);

/* Passes custom modifiers, and the marks for a pinned local and for the start of varargs. */
void rt_sig_skip_modifiers(struct rt_sig_reader *reader);

/* Passes one whole type, with its modifiers. */
void rt_sig_skip_type(struct rt_sig_reader *reader);

struct rt_sig_method {
	uint8_t convention;
	uint32_t generic_count, parameter_count;
};

/* The start of a method's or function pointer's signature. The return type and parameters follow.
 */
struct rt_sig_method rt_sig_read_method(struct rt_sig_reader *reader);

/* Write the compressed forms, and return their size, or 0 if the value has none. */
size_t rt_sig_write_number(uint8_t out[RT_SIG_MAX_NUMBER_SIZE], uint32_t number);
size_t rt_sig_write_token(uint8_t out[RT_SIG_MAX_NUMBER_SIZE], uint32_t token);

/* The part of `method` that declares a local of its return type; empty for void. */
const char *rt_sig_return_type(struct rt_sig_blob method, struct rt_sig_blob *out);

struct rt_sig_locals {
	/* The caller frees it with free(). */
	uint8_t *bytes;
	size_t size;
	/* The index of the first added local. */
	uint32_t first_added;
};

/* A signature with the locals of `old`, which is empty if there are none, and then `types`. */
const char *rt_sig_append_locals(struct rt_sig_blob old, const struct rt_sig_blob *types,
				 uint32_t type_count, struct rt_sig_locals *out);
