/* Where functions are defined, from DWARF. A unit is parsed when an address first falls in it. */
#pragma once

#include <elfutils/libdw.h>
#include <limits.h>

#include "symbols/debug_opener.h"
#include "symbols/elf_file.h"

struct rt_sources;

/* Empty and 0 if unknown. The path is absolute, unless the build made its directory relative. */
struct rt_source_line {
	char file[PATH_MAX];
	uint32_t line;
};

/* `file` must outlive the result. It may be closed, or have no DWARF; then nothing is found. */
RT_MUST_CHECK struct rt_error *rt_sources_open(const struct rt_elf_file *file,
					       const struct rt_debug_opener *opener,
					       struct rt_sources **out);
/* Accepts NULL. */
void rt_sources_close(struct rt_sources *sources);

/* Fails only for memory. */
RT_MUST_CHECK struct rt_error *
rt_sources_find(struct rt_sources *sources, uint64_t function_address, struct rt_source_line *out);

/* The function, not an inlined copy, whose code holds `address`. Fails only for memory. */
RT_MUST_CHECK struct rt_error *rt_sources_function(struct rt_sources *sources, uint64_t address,
						   Dwarf_Die *out, bool *is_found);

struct rt_source_frame {
	/* Of a function that was inlined: its linkage name, else its plain one. Else NULL. */
	const char *inlined;
	struct rt_source_line place;
};

typedef struct rt_error *rt_source_frame_visitor(void *context,
						 const struct rt_source_frame *frame);

/* Visits each inlined copy that holds `address`, innermost first, and then always their host. */
RT_MUST_CHECK struct rt_error *rt_sources_visit_frames(struct rt_sources *sources, uint64_t address,
						       rt_source_frame_visitor *visit,
						       void *context);
