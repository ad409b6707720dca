/* Makes the new body of a chosen method. How the runtime gets it is the caller's business. */
#pragma once

#include "agent-clr/assemblies.h"

/*
 * Gives NULL, and an image to free with rt_il_image_free(), or else the reason why the method must
 * run as it is. Hold assembly->rewriting, and call it once for a method.
 */
const char *rt_rewrite(struct rt_assembly *assembly, uint32_t method, struct rt_il_image *out);

/* Frees what the probes of an unloaded assembly referred to. */
void rt_rewrite_forget(struct rt_assembly *assembly);
