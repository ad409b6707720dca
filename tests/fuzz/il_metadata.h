/*
 * Stands in for the runtime's metadata, so that the agent's readers run without a runtime. Every
 * token has one of the names that those look for, chosen by its row.
 */
#pragma once

#include "agent-clr/metadata.h"

struct rt_import *rt_fuzz_import(void);

/* The signature of every method from now on. It is borrowed. */
void rt_fuzz_set_signature(struct rt_sig_blob signature);
