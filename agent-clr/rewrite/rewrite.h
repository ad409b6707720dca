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
