/* Whether the agent may read strings under the seccomp filters that a program inherits from us. */
#pragma once

/* The number of this process's filters, if they allow process_vm_readv; else 0. It may fork. */
unsigned rt_count_vetted_filters(void);
