/*
 * libdw sets room aside for every register up to the highest that a rule names, and copies that for
 * each state that is remembered. A few corrupt bytes would cost it gigabytes.
 */
#pragma once

#include "symbols/elf_file.h"

/* Whether libdw may follow the file's .eh_frame. The time is linear in its size. */
bool rt_eh_frame_is_modest(const struct rt_elf_file *file);

/* The same for .debug_frame, which it unpacks. */
bool rt_debug_frame_is_modest(const struct rt_elf_file *file);
