#include "instrument/pattern_check.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "instrument/dotnet/dotnet.h"
#include "instrument/patch/applying.h"
#include "instrument/type_check.h"

/* Each file once. The names belong to the images, the targets and `copies`. */
struct catalogue {
	RT_VECTOR(struct rt_image *) images;
	struct rt_map seen_files;
	/* `others` are the functions that only a --patch can give. */
	rt_texts functions, others, modules;
	RT_VECTOR(char *) copies;
	struct rt_type_check types;
};

static void free_catalogue(struct catalogue *catalogue)
{
	RT_VECTOR_EACH (image, &catalogue->images)
		rt_image_close(*image);
	RT_VECTOR_EACH (copy, &catalogue->copies)
		free(*copy);
	rt_type_check_free(&catalogue->types);
	rt_vector_free(&catalogue->copies);
	rt_vector_free(&catalogue->images);
	rt_map_free(&catalogue->seen_files);
	rt_vector_free(&catalogue->functions);
	rt_vector_free(&catalogue->others);
	rt_vector_free(&catalogue->modules);
}

static struct rt_error *add_module(struct catalogue *catalogue, const struct rt_target *target,
				   const struct rt_mapping *code, rt_texts *functions)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_target_open_file(target, code);
	struct stat file;
	if (fd < 0 || fstat(fd, &file) < 0)
		return NULL;
	uint64_t *was_seen = rt_map_at(&catalogue->seen_files, rt_file_key(&file));
	if (!was_seen || (*was_seen)++)
		return was_seen ? NULL : rt_error_no_memory();
	RT_TRY(RT_VECTOR_PUSH(&catalogue->modules, code->path));
	if (!functions)
		return NULL;
	RT_TRY(RT_VECTOR_PUSH(&catalogue->images, NULL));
	struct rt_image **image = &catalogue->images.items[catalogue->images.count - 1];
	rt_error_free(rt_image_open(fd, code->path, &rt_debug_opener_direct, image));
	if (!*image)
		return NULL;
	RT_CLEANUP(rt_vector_free) rt_numbers addresses = {0};
	RT_TRY(rt_image_list_functions(*image, &addresses));
	RT_VECTOR_EACH (address, &addresses) {
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(*image, *address, &symbol));
		RT_TRY(RT_VECTOR_PUSH(functions, symbol.name));
	}
	return rt_type_check_add(&catalogue->types, *image, code->path, true);
}

static struct rt_error *add_native(struct catalogue *catalogue, const struct rt_target *target,
				   struct rt_chooser *chooser, bool patches_by_default)
{
	rt_texts *others = rt_chooser_has(chooser, RT_PATTERN_PATCH) ? &catalogue->others : NULL;
	for (const struct rt_mapping *code = NULL;
	     (code = rt_mappings_next_module(&target->mappings, code));) {
		bool is_recorded = rt_target_has_hooks_in(target, code) ||
				   rt_patch_takes_whole(chooser, target, code, patches_by_default);
		RT_TRY(add_module(catalogue, target, code,
				  is_recorded ? &catalogue->functions : others));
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

/* For a module's pattern, or one that matches no function as it stands. */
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
		if (is_module && rt_pattern_matches_module(pattern->glob, *name))
			return NULL;
	}
	struct rt_suggestions near = {.typed = pattern->glob};
	for (size_t i = 0; !is_module && i < catalogue->others.count; i++)
		rt_suggestions_consider(&near, catalogue->others.items[i]);
	RT_VECTOR_EACH (name, names)
		rt_suggestions_consider(&near, is_module ? basename(*name) : *name);
	if (is_module)
		return rt_suggestions_advise(
			&near,
			rt_error_new("--module '%s' matches no loaded assembly or module",
				     pattern->glob),
			"give the name of its file, with \".so\" if it is yet to be loaded");
	return rt_suggestions_advise(
		&near,
		rt_error_new("--%s '%s' matches no function in the chosen assemblies, or the "
			     "modules that have hooks or can be patched",
			     rt_pattern_option(pattern->kind), pattern->glob),
		"a name includes its namespace and class");
}

static bool awaits_library(const struct catalogue *catalogue, const struct rt_pattern *pattern,
			   void (*tell)(const char *text))
{
	if (pattern->kind != RT_PATTERN_MODULE || !strstr(pattern->glob, ".so"))
		return false;
	struct rt_error *err = check(catalogue, pattern);
	char text[PATH_MAX];
	snprintf(text, sizeof(text),
		 "--module '%s' matches no library yet; one that is loaded later will be recorded",
		 pattern->glob);
	if (err)
		tell(text);
	rt_error_free(err);
	return err != NULL;
}

/* One pass over the names, so that only a pattern which fails takes a pass of its own. */
static void mark_matches(const struct rt_chooser *chooser, const rt_texts *names,
			 bool matched[static RT_MAX_PATTERNS])
{
	static const enum rt_pattern_kind kinds[] = {RT_PATTERN_ONLY,  RT_PATTERN_SKIP,
						     RT_PATTERN_STACK, RT_PATTERN_WHEN,
						     RT_PATTERN_ARGS,  RT_PATTERN_PATCH};
	RT_VECTOR_EACH (name, names) {
		for (size_t kind = 0; kind < RT_COUNT(kinds); kind++) {
			struct rt_matches matches;
			rt_pattern_index_find(rt_chooser_index(chooser), kinds[kind], *name,
					      &matches);
			for (size_t i = 0; i < matches.count; i++)
				matched[matches.places[i]] = true;
		}
	}
}

struct rt_error *rt_check_patterns(struct rt_chooser *chooser, bool patches_by_default,
				   void (*tell)(const char *text), const rt_targets *targets)
{
	const struct rt_choice *choice = rt_chooser_choice(chooser);
	RT_CLEANUP(free_catalogue) struct catalogue catalogue = {.types.chooser = chooser};
	RT_VECTOR_EACH (target, targets) {
		if (!choice->count)
			return NULL;
		struct rt_error *err =
			rt_target_admits_profiler(target)
				? rt_dotnet_survey(target->pid, rt_chooser_text(chooser),
						   add_managed, &catalogue)
				: NULL;
		if (err)
			return rt_error_wrap(err, "cannot attach to process %d", target->pid);
		RT_TRY(add_native(&catalogue, target, chooser, patches_by_default));
	}
	bool is_open = false;
	for (size_t i = 0; i < choice->count; i++)
		is_open |= awaits_library(&catalogue, &choice->patterns[i], tell);
	bool matched[RT_MAX_PATTERNS] = {0};
	mark_matches(chooser, &catalogue.functions, matched);
	mark_matches(chooser, &catalogue.others, matched);
	for (size_t i = 0; !is_open && i < choice->count; i++)
		RT_TRY(matched[i] ? NULL : check(&catalogue, &choice->patterns[i]));
	return rt_type_check_judge(&catalogue.types, tell);
}
