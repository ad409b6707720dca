/* Bytes as text. See support/text.h for ownership. */
#pragma once

#include "agent-clr/il/signature.h"
#include "support/random.h"

/* Words of hex digits; "2a00*3" repeats its word. The memory is exact, so a sanitizer sees
 * overruns. */
struct rt_sig_blob rt_from_hex(const char *text);

/* As one word. */
const char *rt_to_hex(struct rt_sig_blob blob);

/* A copy with a few bytes changed, and at times cut short. The caller frees it. */
struct rt_sig_blob rt_mutate(struct rt_sig_blob blob, struct rt_test_random *random);
