/* Where the calling thread's stack is. pthread_getattr_np would allocate, which a hook must not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As rt_stack_payload() gives it; empty if it cannot be told. */
uint64_t rt_own_stack(bool is_first_thread);
