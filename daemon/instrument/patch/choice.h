/* Which functions of a module are to be patched. */
#pragma once

#include "collect/choice/chooser.h"
#include "instrument/plan/plan.h"
#include "proto/ring.h"
#include "symbols/image.h"

struct rt_patch_subject {
	int fd;
	const char *path;
	/* NULL if it is no ELF file. The caller has it to itself. */
	struct rt_image *image;
	const struct rt_debug_opener *opener;
	/* All its functions are candidates, and not only those that a --patch gives. */
	bool is_whole;
};

struct rt_patch_choice {
	struct rt_file_identity file;
	bool is_whole;
	/* The rest is empty if the module has nothing to patch. */
	struct rt_plan plan;
	/* An rt_stub_state for each of the plan's functions. */
	RT_VECTOR(uint8_t) states;
};

/* So that a file is planned once, however many processes run it. A zeroed one is empty. */
typedef RT_VECTOR(struct rt_patch_choice *) rt_patch_choices;

/* Whether it is a shell, `make` or the like: a program that is run for what it starts. */
bool rt_is_launcher(const char *path);

/* Whether a --module asks for all of it. */
bool rt_patch_module_is_asked_for(struct rt_chooser *chooser, const char *path, bool has_hooks,
				  bool is_in_dotnet);

/*
 * `*out` belongs to `made`. The error says why a module that was chosen cannot be patched; asked
 * again, it has nothing to patch.
 */
RT_MUST_CHECK struct rt_error *rt_patch_choose(const struct rt_patch_subject *subject,
					       struct rt_chooser *chooser, rt_patch_choices *made,
					       const struct rt_patch_choice **out);
void rt_patch_choices_free(rt_patch_choices *made);
