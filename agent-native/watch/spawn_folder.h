/* Where a child of posix_spawn will be when it runs its program. */
#pragma once

#include <spawn.h>

/* AT_FDCWD, or a descriptor for the caller to close, or -1. `actions` may be NULL. */
int rt_spawn_folder(const posix_spawn_file_actions_t *actions);
