#include "collect/functions/patched.h"

#include "collect/choice/muting.h"
#include "collect/functions/site_table.h"
#include "collect/ring_reader.h"
#include "trace/format.h"

static struct rt_error *function_at(struct rt_module_file *file, uint64_t address, uint64_t *out)
{
	RT_LOCK(&file->lock);
	return rt_image_function_at(file->image, address, out);
}

static struct rt_error *function_of(const struct rt_patched_module *module, size_t index,
				    uint64_t *out)
{
	const struct rt_stub_table *table = module->table;
	return function_at(module->file, table->file_start + table->functions[index].entry, out);
}

static struct rt_error *write_skipped(struct rt_functions *functions,
				      const struct rt_patched_module *module,
				      const struct rt_stub_function *function)
{
	struct rt_recording_state *recording = functions->recording;
	char *reason = module->table->reasons[function->state];
	reason[sizeof(module->table->reasons[0]) - 1] = '\0';
	RT_LOCK(&module->file->lock);
	struct rt_symbol symbol;
	RT_TRY(rt_image_symbol(module->file->image, module->table->file_start + function->entry,
			       &symbol));
	if (rt_chooser_names(recording->chooser, symbol.name))
		recording->notice(recording->collector,
				  rt_error_new("'%s' is not traced: it %s", symbol.name, reason));
	Rt__Skipped skipped = RT__SKIPPED__INIT;
	skipped.name = rt_text_field(symbol.name);
	skipped.reason = rt_text_field(reason);
	return rt_segment_writer_define(functions->writer, RT__MESSAGE_TYPE__MESSAGE_SKIPPED,
					&skipped.base);
}

/* A child of fork lacks the patches that its parent had lost to the budget. */
static struct rt_error *inherit_muting(struct rt_site_table *sites,
				       const struct rt_patched_module *module, size_t index,
				       uint64_t ticks)
{
	uint64_t address;
	uint32_t id;
	RT_TRY(function_of(module, index, &address));
	RT_TRY(rt_functions_patched(&sites->functions, module->file, address, &id));
	return id ? rt_mute_function(&sites->functions, id, ticks) : NULL;
}

struct rt_error *rt_patched_add(struct rt_site_table *sites, struct rt_ring_text listing,
				uint64_t ticks)
{
	size_t size;
	RT_CLEANUP(rt_free)
	struct rt_stub_table *table =
		(void *)rt_ring_copy_text(sites->ring, &listing, RT_MAX_TEXT_BYTES, &size);
	if (!table)
		return rt_error_no_memory();
	if (size < sizeof(*table) || size != rt_stub_listing_size(table->function_count) ||
	    listing.offset % _Alignof(struct rt_stub_table))
		return NULL;
	RT_LOCK(&sites->lock);
	struct rt_place place;
	RT_TRY(rt_site_table_locate(sites, table->module, 0, &place));
	if (!place.file || !place.file->image)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&sites->patched, sites->patched.count + 1));
	struct rt_patched_module *module = &sites->patched.items[sites->patched.count++];
	*module = (struct rt_patched_module){place.file, RT_TAKE(table),
					     (void *)(sites->ring->text + listing.offset)};
	for (size_t i = 0; i < module->table->function_count; i++) {
		const struct rt_stub_function *function = &module->table->functions[i];
		if (function->state == RT_STUB_UNPATCHED)
			RT_TRY(inherit_muting(sites, module, i, ticks));
		else if (function->state >= RT_STUB_SKIPPED && function->state < RT_STUB_STATES &&
			 !module->table->is_inherited)
			RT_TRY(write_skipped(&sites->functions, module, function));
	}
	return NULL;
}

/* Whether the last function that begins at or before `address` is patched, and is `wanted`. */
static struct rt_error *is_patched_as(const struct rt_patched_module *module, uint64_t address,
				      uint64_t wanted, bool *out)
{
	const struct rt_stub_table *table = module->table;
	size_t after = RT_BISECT(i, table->function_count,
				 table->file_start + table->functions[i].entry <= address);
	uint64_t found = 0;
	if (after && table->functions[after - 1].state == RT_STUB_PATCHED)
		RT_TRY(function_of(module, after - 1, &found));
	*out = found == wanted;
	return NULL;
}

struct rt_error *rt_patched_function_at(const struct rt_site_table *sites,
					struct rt_module_file *file, uint64_t address,
					uint64_t *out)
{
	*out = 0;
	RT_VECTOR_EACH (module, &sites->patched) {
		if (module->file != file)
			continue;
		uint64_t function;
		bool is_patched;
		RT_TRY(function_at(file, address, &function));
		/* A clone has an entry of its own, and a .cold part has its function's. */
		RT_TRY(is_patched_as(module, address, function, &is_patched));
		if (!is_patched)
			RT_TRY(is_patched_as(module, function, function, &is_patched));
		*out = is_patched ? function : 0;
		return NULL;
	}
	return NULL;
}

static struct rt_error *mark_muted(struct rt_site_table *sites, struct rt_patched_module *module,
				   bool *has_marked)
{
	for (size_t i = 0; i < module->table->function_count; i++) {
		if (module->table->functions[i].state != RT_STUB_PATCHED)
			continue;
		uint64_t function;
		RT_TRY(function_of(module, i, &function));
		if (!rt_functions_is_muted(&sites->functions, module->file, function))
			continue;
		module->table->functions[i].state = RT_STUB_MUTED;
		module->shared->functions[i].state = RT_STUB_MUTED;
		module->shared->has_muted = *has_marked = true;
	}
	return NULL;
}

struct rt_error *rt_patched_give_up_muted(struct rt_site_table *sites, pid_t pid)
{
	bool has_marked = false;
	RT_VECTOR_EACH (module, &sites->patched)
		RT_TRY(mark_muted(sites, module, &has_marked));
	const struct rt_patcher *patcher = &sites->functions.recording->patcher;
	if (has_marked && patcher->unpatch_muted)
		patcher->unpatch_muted(patcher->guardian, pid);
	return NULL;
}

void rt_patched_free(rt_patched_modules *modules)
{
	RT_VECTOR_EACH (module, modules)
		free(module->table);
	rt_vector_free(modules);
}
