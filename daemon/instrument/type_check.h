/* Finds the functions that --args chooses and that have no type information, before any runs. */
#pragma once

#include "collect/choice/chooser.h"
#include "symbols/image.h"

/* Zero it and set `chooser`. */
struct rt_type_check {
	const struct rt_chooser *chooser;
	struct rt_type_finding {
		bool has_typed;
		/* About its first function without types. */
		struct rt_error *lack;
	} findings[RT_MAX_PATTERNS];
};

void rt_type_check_free(struct rt_type_check *check);

/* Looks at its functions that have hooks; or at all of them, if it may be patched. */
RT_MUST_CHECK struct rt_error *rt_type_check_add(struct rt_type_check *check,
						 struct rt_image *image, const char *path,
						 bool may_be_patched);

/* Fails for a pattern whose functions all lack types. Tells of one that has others too. */
RT_MUST_CHECK struct rt_error *rt_type_check_judge(struct rt_type_check *check,
						   void (*tell)(const char *text));

/* All of that, for the file that `program` would run and the libraries that it is linked with. */
RT_MUST_CHECK struct rt_error *rt_check_types_of_program(const struct rt_chooser *chooser,
							 const char *program,
							 void (*tell)(const char *text));
