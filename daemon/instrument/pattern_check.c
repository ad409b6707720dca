#include "instrument/pattern_check.h"

#include <sys/stat.h>

#include "base/suggest.h"
#include "instrument/dotnet.h"
#include "symbols/image.h"

/* Each hooked file once. The names belong to the images, the targets and `copies`. */
struct catalogue {
	RT_VECTOR(struct rt_image *) images;
	struct rt_map seen_files;
	rt_texts functions, modules;
	RT_VECTOR(char *) copies;
};

static void free_catalogue(struct catalogue *catalogue)
{
	RT_VECTOR_EACH (image, &catalogue->images)
		rt_image_close(*image);
	RT_VECTOR_EACH (copy, &catalogue->copies)
		free(*copy);
	rt_vector_free(&catalogue->copies);
	rt_vector_free(&catalogue->images);
	rt_map_free(&catalogue->seen_files);
	rt_vector_free(&catalogue->functions);
	rt_vector_free(&catalogue->modules);
}

static struct rt_error *add_module(struct catalogue *catalogue, const struct rt_target *target,
				   const struct rt_mapping *code)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_target_open_file(target, code);
	struct stat file;
	if (fd < 0 || fstat(fd, &file) < 0)
		return NULL;
	uint64_t *was_seen = rt_map_at(&catalogue->seen_files, rt_file_key(&file));
	if (!was_seen || (*was_seen)++)
		return was_seen ? NULL : rt_error_no_memory();
	RT_TRY(RT_VECTOR_PUSH(&catalogue->modules, code->path));
	RT_TRY(RT_VECTOR_PUSH(&catalogue->images, NULL));
	struct rt_image **image = &catalogue->images.items[catalogue->images.count - 1];
	RT_TRY(rt_image_open(fd, code->path, &rt_debug_opener_direct, image));
	RT_CLEANUP(rt_vector_free) rt_numbers addresses = {0};
	RT_TRY(rt_image_list_functions(*image, &addresses));
	RT_VECTOR_EACH (address, &addresses) {
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(*image, *address, &symbol));
		RT_TRY(RT_VECTOR_PUSH(&catalogue->functions, symbol.name));
	}
	return NULL;
}

static struct rt_error *add_copy(struct catalogue *catalogue, rt_texts *names, const char *name,
				 size_t length)
{
	RT_TRY(RT_VECTOR_PUSH(&catalogue->copies, NULL));
	char *copy = catalogue->copies.items[catalogue->copies.count - 1] = strndup(name, length);
	return copy ? RT_VECTOR_PUSH(names, copy) : rt_error_no_memory();
}

static struct rt_error *add_managed(void *context, bool is_module, const char *name)
{
	struct catalogue *catalogue = context;
	if (!is_module)
		return add_copy(catalogue, &catalogue->functions, name, SIZE_MAX);
	/* An assembly is also known without its ending. */
	const char *file = basename(name), *ending = strrchr(file, '.');
	if (ending && strcmp(ending, ".dll") == 0)
		RT_TRY(add_copy(catalogue, &catalogue->modules, file, ending - file));
	return add_copy(catalogue, &catalogue->modules, name, SIZE_MAX);
}

static struct rt_error *check(const struct catalogue *catalogue, const struct rt_pattern *pattern)
{
	bool is_module = pattern->kind == RT_PATTERN_MODULE;
	/* So a function with no symbol is named. */
	if (!is_module && strstr(pattern->glob, "+0x"))
		return NULL;
	const rt_texts *names = is_module ? &catalogue->modules : &catalogue->functions;
	/* Which instantiations of a managed method there will be is not known. */
	char bare[RT_MAX_NAME_BYTES];
	rt_strip_type_arguments(pattern->glob, bare);
	bool may_be_instance = !is_module && catalogue->copies.count && strchr(pattern->glob, '<');
	RT_VECTOR_EACH (name, names) {
		if (may_be_instance && strchr(*name, '<') &&
		    rt_pattern_matches_function(bare, *name))
			return NULL;
		if ((is_module ? rt_pattern_matches_module
			       : rt_pattern_matches_function)(pattern->glob, *name))
			return NULL;
	}
	struct rt_suggestions near = {.typed = pattern->glob};
	RT_VECTOR_EACH (name, names)
		rt_suggestions_consider(&near, is_module ? basename(*name) : *name);
	if (is_module)
		return rt_suggestions_advise(&near,
					     rt_error_new("--module '%s' matches no loaded "
							  "assembly, or module that has hooks",
							  pattern->glob),
					     "give the name of its file");
	return rt_suggestions_advise(
		&near,
		rt_error_new("--%s '%s' matches no function in the chosen assemblies, or the "
			     "modules that have hooks",
			     rt_pattern_option(pattern->kind), pattern->glob),
		"a name includes its namespace and class");
}

struct rt_error *rt_check_patterns(const struct rt_chooser *chooser, const rt_targets *targets)
{
	RT_CLEANUP(rt_free) char *lines = strdup(rt_chooser_text(chooser));
	if (!lines)
		return rt_error_no_memory();
	struct rt_choice choice;
	rt_choice_parse(lines, &choice);
	RT_CLEANUP(free_catalogue) struct catalogue catalogue = {0};
	RT_VECTOR_EACH (target, targets) {
		if (!choice.count)
			return NULL;
		struct rt_error *err =
			rt_target_admits_profiler(target)
				? rt_dotnet_survey(target->pid, rt_chooser_text(chooser),
						   add_managed, &catalogue)
				: NULL;
		if (err)
			return rt_error_wrap(err, "cannot attach to process %d", target->pid);
		RT_VECTOR_EACH (code, &target->hooked)
			RT_TRY(add_module(&catalogue, target, *code));
	}
	for (size_t i = 0; i < choice.count; i++)
		RT_TRY(check(&catalogue, &choice.patterns[i]));
	return NULL;
}
