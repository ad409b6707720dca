/* Names the methods that x86-64 code calls. Their stubs are gone when the trace is read. */
#pragma once

#include <sys/uio.h>

/* Gives RT_JIT_TARGETS of proto/jit.h, for the caller to free. */
struct iovec rt_jit_name_targets(struct iovec code);
