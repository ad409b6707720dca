/* The names and types of a function's parameters and result. */
#pragma once

#include "base/vector.h"
#include "proto/trace.pb-c.h"
#include "proto/values.h"

struct rt_segment_writer;

/* A signature has no more; the rest are left out. */
enum {
	RT_MAX_PARAMETERS = 256
};

struct rt_enumerator {
	/* Its low 64 bits. */
	uint64_t value;
	char *name;
};

struct rt_parameter {
	/* The name is empty for a result, and if the source gave none. */
	char *name, *type;
	enum rt_value_kind kind;
	uint32_t size;
	RT_VECTOR(struct rt_enumerator) enumerators;
};

typedef RT_VECTOR(struct rt_parameter) rt_parameters;

/* A zeroed one is empty. It owns its texts. */
struct rt_signature {
	/* By rt_value_part. The result's has one item, or none. */
	rt_parameters parts[RT_VALUE_PARTS];
};

void rt_signature_free(struct rt_signature *signature);

/* Copies the texts. A kind that is not known, or that cannot have this size, becomes opaque. */
RT_MUST_CHECK struct rt_error *rt_parameters_add(rt_parameters *list, const char *name,
						 const char *type, uint32_t kind, uint64_t size);

/* To the last of the list, which must have one. */
RT_MUST_CHECK struct rt_error *rt_parameters_add_enumerator(rt_parameters *list, const char *name,
							    uint64_t value);

/* Defines it for the function with this id. */
RT_MUST_CHECK struct rt_error *rt_signature_write(const struct rt_signature *signature,
						  uint32_t function,
						  struct rt_segment_writer *writer);

/* The caller frees `out`, which starts zeroed, even after a failure. */
RT_MUST_CHECK struct rt_error *rt_signature_read(const Rt__Signature *message,
						 struct rt_signature *out);
