/* What the agent has to say, other than events. */
#pragma once

#include "proto/ring.h"

/* Within a section, under the lock. `detail` may be NULL. */
void rt_remark(enum rt_remark_kind kind, const char *subject, const char *detail);

/* The same, for what is in the ring already. */
void rt_remark_text(enum rt_remark_kind kind, struct rt_ring_text text);

/* Outside a section. An RT_REMARK_NOTICE, if the process records and `*has_told` is not set. */
void rt_notice_once(_Atomic bool *has_told, const char *sentence);
