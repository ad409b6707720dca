/*
 * What the C# compiler makes for lambdas, local functions, iterators and async methods. It names
 * each "<holder>suffix", where the holder is the method that the code was written in.
 */
#pragma once

#include <pthread.h>

#include "agent-clr/metadata.h"

/* The suffix of a generated name, or NULL if the name is not one. */
const char *rt_generated_suffix(const char *name);

/* Adds a type's name. That of a state machine of Visual Basic's is as C# would have it. */
void rt_generated_add_type_name(struct rt_import *import, uint32_t type, struct rt_text *name);

/* Turns a generated name into that of its holder. */
void rt_generated_to_holder(struct rt_text *name);

/* The types around a method. Those that it does not have are 0. */
struct rt_surroundings {
	/* The innermost type that is not a nested, generated one. */
	uint32_t written_type;
	uint32_t closure, state_machine;
};

struct rt_surroundings rt_surroundings_of(struct rt_import *import, uint32_t type);

#define RT_NO_HOLDER UINT32_MAX

/* The compiler's number for the holder of the method `name`, which tells overloads apart. */
uint32_t rt_holder_ordinal(struct rt_import *import, const struct rt_surroundings *around,
			   const char *name);

/* A module's lambdas, listed when the first is named. It starts zeroed. */
struct rt_lambdas {
	pthread_mutex_t lock;
	bool is_listed;
	struct rt_lambda *items;
	size_t count;
};

/* The place, from 1, of a lambda among those of its holder. */
uint32_t rt_lambda_number(struct rt_lambdas *lambdas, struct rt_import *import,
			  const struct rt_surroundings *around, const char *name);

void rt_lambdas_free(struct rt_lambdas *lambdas);
