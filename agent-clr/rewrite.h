/* Makes the new body of a chosen method. How the runtime gets it is the caller's business. */
#pragma once

#include "agent-clr/assemblies.h"

/* Hands the runtime a copy of the image. False if it is not taken. */
typedef bool rt_body_delivery(void *context, struct rt_method_ref method,
			      const struct rt_il_image *image);

/*
 * Makes the method RT_REWRITTEN, or tells the user why it must run as it is. One thread at a time
 * for each assembly.
 */
void rt_instrument(struct rt_assembly *assembly, uint32_t method, rt_body_delivery *deliver,
		   void *context);

/* Under the same rule. A generic method is named with its type parameters. False is a failure. */
bool rt_number_definition(struct rt_assembly *assembly, uint32_t token, uint32_t *number);

/* Frees what the probes of an unloaded assembly referred to. */
void rt_rewrite_forget(struct rt_assembly *assembly);
