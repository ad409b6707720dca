#include "symbols/image.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/clones.h"
#include "symbols/code.h"
#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/hook_calls.h"
#include "symbols/hook_site.h"
#include "symbols/sources.h"

struct rt_image {
	char *path;
	const struct rt_debug_opener *opener;
	struct rt_elf_file file, debug_file;
	bool has_sought_debug_file, has_read_symbols, has_read_hook_slots;
	rt_hook_slots hook_slots;
	struct rt_symbol_table symbols;
	struct rt_clones clones;
	struct rt_frames frames;
	struct rt_sources *sources;
	/* A tsearch() tree of the strings given out, so that asking again takes no more memory. */
	void *strings;
};

RT_DEFINE_CLEANUP(struct rt_image, rt_image_close)

static struct rt_error *open_with(__typeof__(rt_elf_file_open) *open_file, int fd, const char *path,
				  const struct rt_debug_opener *opener, struct rt_image **out)
{
	RT_CLEANUP(rt_image_close_at) struct rt_image *image = calloc(1, sizeof(*image));
	if (!image)
		return rt_error_no_memory();
	image->opener = opener;
	image->path = strdup(path);
	if (!image->path)
		return rt_error_no_memory();
	struct rt_error *err = open_file(fd, &image->file);
	if (err)
		return rt_error_wrap(err, "cannot read the symbols of %s", path);
	image->frames.file = &image->file;
	*out = RT_TAKE(image);
	return NULL;
}

struct rt_error *rt_image_open(int fd, const char *path, const struct rt_debug_opener *opener,
			       struct rt_image **out)
{
	return open_with(rt_elf_file_open, fd, path, opener, out);
}

struct rt_error *rt_image_borrow(int fd, const char *path, const struct rt_debug_opener *opener,
				 struct rt_image **out)
{
	return open_with(rt_elf_file_borrow, fd, path, opener, out);
}

void rt_image_close(struct rt_image *image)
{
	if (!image)
		return;
	tdestroy(image->strings, free);
	rt_sources_close(image->sources);
	rt_vector_free(&image->clones.by_stem);
	rt_vector_free(&image->hook_slots);
	rt_frames_free(&image->frames);
	rt_symbol_table_free(&image->symbols);
	rt_elf_file_close(&image->debug_file);
	rt_elf_file_close(&image->file);
	free(image->path);
	free(image);
}

size_t rt_image_build_id(const struct rt_image *image, const uint8_t **id)
{
	*id = image->file.build_id.bytes;
	return image->file.build_id.size;
}

/* The image's own file if `has` holds for it; else its debug file, which may be closed. */
static const struct rt_elf_file *file_that(struct rt_image *image,
					   bool (*has)(const struct rt_elf_file *))
{
	if (has(&image->file))
		return &image->file;
	if (!image->has_sought_debug_file)
		image->debug_file = rt_debug_file_find(&image->file, image->path, image->opener);
	image->has_sought_debug_file = true;
	return &image->debug_file;
}

bool rt_image_has_names(struct rt_image *image)
{
	return rt_elf_file_has_symtab(file_that(image, rt_elf_file_has_symtab));
}

static struct rt_error *need_symbols(struct rt_image *image)
{
	if (!image->has_read_symbols)
		RT_TRY(rt_symbol_table_read(&image->symbols, &image->file,
					    file_that(image, rt_elf_file_has_symtab)));
	image->has_read_symbols = true;
	return NULL;
}

struct rt_error *rt_image_list_functions(struct rt_image *image, rt_numbers *out)
{
	RT_TRY(need_symbols(image));
	RT_VECTOR_EACH (function, &image->symbols.spans)
		RT_TRY(RT_VECTOR_PUSH(out, function->start));
	return NULL;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Consumes `text`, which is from malloc, or NULL if that failed. */
static struct rt_error *keep(struct rt_image *image, char *text, const char **out)
{
	char **kept = text ? (char **)tsearch(text, &image->strings, compare_strings) : NULL;
	if (!kept || *kept != text)
		free(text);
	if (!kept)
		return rt_error_no_memory();
	*out = *kept;
	return NULL;
}

static struct rt_error *name_by_linkage(struct rt_image *image, struct rt_linkage linkage,
					struct rt_symbol *out)
{
	RT_TRY(keep(image, strndup(linkage.name, linkage.length), &out->linkage_name));
	out->name = out->linkage_name;
	struct rt_demangled demangled;
	if (!rt_demangle_name(linkage, &demangled))
		return NULL;
	RT_TRY(keep(image, strdup(demangled.text), &out->name));
	/* A signature that cannot be demangled still tells overloads apart. */
	out->signature = out->linkage_name;
	if (!rt_demangle_signature(linkage, &demangled))
		return NULL;
	return keep(image, strdup(demangled.text), &out->signature);
}

static struct rt_error *name_by_address(struct rt_image *image, uint64_t address,
					struct rt_symbol *out)
{
	char *name;
	if (asprintf(&name, "%s+0x%" PRIx64, basename(image->path), address) < 0)
		return rt_error_no_memory();
	return keep(image, name, &out->name);
}

struct rt_error *rt_image_symbol(struct rt_image *image, uint64_t function_address,
				 struct rt_symbol *out)
{
	*out = (struct rt_symbol){.name = "", .signature = "", .linkage_name = "", .file = ""};
	RT_TRY(need_symbols(image));
	const struct rt_span *function = rt_symbol_table_find(&image->symbols, function_address);
	if (!function)
		return name_by_address(image, function_address, out);
	return name_by_linkage(image, rt_symbol_table_best_linkage(&image->symbols, function), out);
}

static struct rt_error *find_function(struct rt_image *image, uint64_t address,
				      const struct rt_span **out)
{
	RT_TRY(need_symbols(image));
	*out = rt_symbol_table_find(&image->symbols, address);
	return *out ? rt_clones_find_original(&image->clones, &image->symbols, out)
		    : rt_frames_function(&image->frames, address, out);
}

struct rt_error *rt_image_function_at(struct rt_image *image, uint64_t address, uint64_t *out)
{
	const struct rt_span *function;
	RT_TRY(find_function(image, address, &function));
	*out = function ? function->start : address;
	return NULL;
}

struct rt_error *rt_image_hooked_function_at(struct rt_image *image, uint64_t address,
					     struct rt_hooked_function *out)
{
	if (!image->has_read_hook_slots)
		RT_TRY(rt_hook_slots_read(&image->file, &image->hook_slots));
	image->has_read_hook_slots = true;
	const struct rt_span *function = NULL;
	if (image->hook_slots.count)
		RT_TRY(find_function(image, address, &function));
	const struct rt_hook_slot *slot =
		function ? rt_hook_called_by(&image->file, &image->hook_slots, function) : NULL;
	*out = (struct rt_hooked_function){slot ? function->start : 0, slot && slot->is_penter};
	return NULL;
}

bool rt_image_unwind(struct rt_image *image, uint64_t address, struct rt_unwind_step *out)
{
	return rt_frames_unwind(&image->frames, address, out);
}

bool rt_image_has_modest_rules(struct rt_image *image)
{
	return rt_frames_are_modest(&image->frames);
}

static struct rt_error *need_sources(struct rt_image *image)
{
	return image->sources ? NULL
			      : rt_sources_open(file_that(image, rt_elf_file_has_dwarf),
						image->opener, &image->sources);
}

struct rt_error *rt_image_code_at(struct rt_image *image, uint64_t address, struct rt_code *out)
{
	RT_TRY(need_symbols(image));
	RT_TRY(need_sources(image));
	const struct rt_span *symbol = rt_symbol_table_find(&image->symbols, address);
	*out = (struct rt_code){.file = &image->file};
	if (symbol) {
		out->symbol = image->symbols.entries.items[symbol->value].name;
		out->is_local = image->symbols.entries.items[symbol->value].is_local;
		out->start = symbol->start;
		out->end = symbol->end;
	}
	return rt_sources_function(image->sources, address, &out->function, &out->has_function);
}

struct frame_search {
	struct rt_image *image;
	uint64_t address;
	rt_stack_frames *frames;
};

static struct rt_error *add_frame(void *context, const struct rt_source_frame *found)
{
	const struct frame_search *search = context;
	struct rt_image *image = search->image;
	struct rt_symbol symbol;
	RT_TRY(found->inlined ? name_by_linkage(image, rt_linkage_parse(found->inlined), &symbol)
			      : rt_image_symbol(image, search->address, &symbol));
	struct rt_stack_frame frame = {
		.name = symbol.name,
		.module = basename(image->path),
		.line = found->place.line,
		.il_offset = RT_NO_IL_OFFSET,
		.is_inlined = found->inlined,
	};
	RT_TRY(keep(image, strdup(found->place.file), &frame.file));
	return RT_VECTOR_PUSH(search->frames, frame);
}

struct rt_error *rt_image_frames_at(struct rt_image *image, uint64_t address, rt_stack_frames *out)
{
	RT_TRY(need_sources(image));
	return rt_sources_visit_frames(image->sources, address, add_frame,
				       &(struct frame_search){image, address, out});
}

struct rt_error *rt_image_source(struct rt_image *image, uint64_t function_address,
				 struct rt_symbol *out)
{
	RT_TRY(need_sources(image));
	struct rt_source_line place;
	RT_TRY(rt_sources_find(image->sources, function_address, &place));
	out->line = place.line;
	return keep(image, strdup(place.file), &out->file);
}

struct rt_error *rt_image_hook_site(struct rt_image *image, const struct rt_hook_call *call,
				    struct rt_hook_site *out)
{
	RT_TRY(need_symbols(image));
	return rt_hook_site_examine(&image->symbols, &image->frames, call, out);
}
