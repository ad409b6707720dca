#include "collect/flight/trigger_check.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/suggest.h"
#include "collect/launch/launch.h"
#include "collect/launch/program_images.h"
#include "symbols/elf_file.h"

struct search {
	const char *glob;
	/* A library's functions may be recorded though they have no hooks. */
	bool may_patch;
	bool is_found;
	/* The first library that has it, and is not recorded. */
	char library[NAME_MAX + 1];
	struct rt_suggestions near;
	/* The names that `near` has borrowed. */
	RT_VECTOR(char *) copies;
};

static void search_free(struct search *search)
{
	RT_VECTOR_EACH (copy, &search->copies)
		free(*copy);
	rt_vector_free(&search->copies);
}

static struct rt_error *keep_suggestions(struct search *search)
{
	for (size_t i = 0; i < search->near.count; i++) {
		RT_TRY(RT_VECTOR_PUSH(&search->copies, NULL));
		char *copy = strdup(search->near.nearest[i].name);
		if (!copy)
			return rt_error_no_memory();
		search->near.nearest[i].name = search->copies.items[search->copies.count - 1] =
			copy;
	}
	return NULL;
}

static struct rt_error *search_image(void *context, struct rt_image *image, const char *path,
				     bool is_executable)
{
	struct search *search = context;
	RT_CLEANUP(rt_vector_free) rt_numbers addresses = {0};
	if (!search->is_found)
		RT_TRY(rt_image_list_functions(image, &addresses));
	for (size_t i = 0; i < addresses.count && !search->is_found; i++) {
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(image, addresses.items[i], &symbol));
		if (!rt_pattern_matches_function(search->glob, symbol.name)) {
			rt_suggestions_consider(&search->near, symbol.name);
			continue;
		}
		struct rt_hooked_function hooked = {0};
		if (!is_executable && !search->may_patch)
			RT_TRY(rt_image_hooked_function_at(image, addresses.items[i], &hooked));
		search->is_found = is_executable || search->may_patch || hooked.address;
		if (!*search->library)
			snprintf(search->library, sizeof(search->library), "%s", basename(path));
	}
	return keep_suggestions(search);
}

/* Every host of .NET has the name of the library that finds the runtime among its strings. */
static bool is_plain_native(const char *path)
{
	static const char host_mark[] = "libhostfxr.so";
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	RT_CLEANUP(rt_elf_file_close) struct rt_elf_file file = {0};
	if (fd >= 0)
		rt_error_free(rt_elf_file_open(fd, &file));
	GElf_Shdr section;
	if (!rt_elf_file_section_named(&file, ".rodata", &section))
		return false;
	RT_CLEANUP(rt_free) char *strings = malloc(section.sh_size);
	return strings && rt_elf_file_read(&file, section.sh_addr, strings, section.sh_size) &&
	       !memmem(strings, section.sh_size, host_mark, strlen(host_mark));
}

static struct rt_error *doubt_of(const struct search *search, const char *path)
{
	if (*search->library)
		return rt_error_new("--when '%s' matches only in %s, which is not recorded; add "
				    "--patch with that pattern, or --module with that library",
				    search->glob, search->library);
	return rt_suggestions_advise(
		&search->near,
		rt_error_new("--when '%s' matches no function of %s or its libraries, so only a "
			     "plugin or a child can set it off",
			     search->glob, basename(path)),
		"a name includes its namespace and class");
}

struct rt_error *rt_check_triggers_of_program(struct rt_chooser *chooser, const char *program,
					      void (*tell)(const char *text))
{
	char path[PATH_MAX];
	if (!rt_chooser_has(chooser, RT_PATTERN_WHEN) || rt_launch_find(program, path) ||
	    !is_plain_native(path))
		return NULL;
	RT_VECTOR_EACH (trigger, &rt_chooser_flight(chooser)->triggers) {
		/* So a function with no symbol is named. */
		if (strstr(trigger->glob, "+0x"))
			continue;
		RT_CLEANUP(search_free)
		struct search search = {trigger->glob, rt_chooser_may_patch(chooser),
					.near.typed = trigger->glob};
		RT_TRY(rt_visit_program_images(path, search_image, &search));
		if (search.is_found)
			continue;
		struct rt_error *doubt = doubt_of(&search, path);
		tell(rt_error_message(doubt));
		rt_error_free(doubt);
	}
	return NULL;
}
