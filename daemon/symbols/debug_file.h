/* Finds separate debug files on this machine. One that belongs to another build is never used. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/debug_opener.h"
#include "symbols/elf_file.h"

/* The debug file of `file`, which is at `path`: by build ID, then by debuglink. Closed if none. */
struct rt_elf_file rt_debug_file_find(const struct rt_elf_file *file, const char *path,
				      const struct rt_debug_opener *opener);

/* The file into which dwz moved what `dwarf` shares with other programs. Closed if none. */
struct rt_elf_file rt_debug_file_find_shared(Dwarf *dwarf, const struct rt_debug_opener *opener);
