#include "collect/functions/functions.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "trace/format.h"

enum {
	ADDRESS_BITS = 48
};

/* Set in `module_ids`, above the id. */
#define MODULE_NOT_CHOSEN ((uint64_t)1 << 32)

static void report_missing_names(struct rt_functions *table, struct rt_module_file *file)
{
	bool has_names = file->image && rt_image_has_names(file->image);
	if (has_names)
		return;
	table->recording->notice(
		table->recording->collector,
		file->image
			? rt_error_new("'%s' is stripped, so some of its functions are named by "
				       "address; install its debug file to get their names",
				       file->path)
			: rt_error_new("'%s' could not be read, so its functions are named by "
				       "address",
				       file->path));
}

static struct rt_error *add_module(struct rt_functions *table, struct rt_module_file *file,
				   Rt__Module *module)
{
	if (table->modules.count == RT_MAX_MODULES - 1)
		return rt_error_new("it has more than %d modules", RT_MAX_MODULES - 1);
	RT_TRY(RT_VECTOR_PUSH(&table->modules, file));
	rt_module_file_hold(file);
	module->id = (uint32_t)table->modules.count;
	return rt_segment_writer_define(table->writer, RT__MESSAGE_TYPE__MESSAGE_MODULE,
					&module->base);
}

struct rt_error *rt_functions_add_assembly(struct rt_functions *table, const char *path,
					   const uint8_t mvid[static 16], uint32_t *id)
{
	Rt__Module module = RT__MODULE__INIT;
	module.path = rt_text_field(path);
	module.build_id = (ProtobufCBinaryData){16, (uint8_t *)mvid};
	module.runtime = RT__RUNTIME__RUNTIME_CLR;
	RT_TRY(add_module(table, NULL, &module));
	*id = module.id;
	return NULL;
}

struct rt_error *rt_functions_add_label(struct rt_functions *table, const char *text, uint32_t *id)
{
	Rt__Label label = RT__LABEL__INIT;
	*id = label.id = ++table->label_count;
	label.text = rt_text_field(text);
	return rt_segment_writer_define(table->writer, RT__MESSAGE_TYPE__MESSAGE_LABEL,
					&label.base);
}

static struct rt_error *module_id(struct rt_functions *table, struct rt_module_file *file,
				  uint64_t *id)
{
	uint64_t *known = rt_map_at(&table->module_ids, (uintptr_t)file);
	if (!known)
		return rt_error_no_memory();
	*id = *known;
	if (*id)
		return NULL;
	/* With .NET, --module adds to what is recorded anyway. */
	bool is_chosen = rt_chooser_see_module(table->recording->chooser, file->path) ||
			 table->header->dotnet != RT_DOTNET_ABSENT;

	RT_LOCK(&file->lock);
	Rt__Module module = RT__MODULE__INIT;
	module.path = rt_text_field(file->path);
	const uint8_t *build_id = NULL;
	module.build_id.len = file->image ? rt_image_build_id(file->image, &build_id) : 0;
	module.build_id.data = (uint8_t *)build_id;
	RT_TRY(add_module(table, file, &module));
	*known = *id = module.id | (is_chosen ? 0 : MODULE_NOT_CHOSEN);
	return NULL;
}

struct rt_error *rt_functions_add(struct rt_functions *table, const struct rt_known_function *known,
				  const struct rt_symbol *symbol, uint32_t *id)
{
	struct rt_chooser *chooser = table->recording->chooser;
	*id = 0;
	if (!rt_chooser_wants(chooser, symbol->name))
		return NULL;
	struct rt_known_function added = *known;
	added.is_named = rt_chooser_names(chooser, symbol->name);
	added.has_stacks = rt_chooser_wants_stacks(chooser, symbol->name);
	added.has_values = rt_chooser_wants_values(chooser, symbol->name);
	added.stays_timed = rt_chooser_keeps_timed(chooser, symbol->name);
	added.trigger = rt_chooser_trigger(chooser, symbol->name);
	char method[RT_MAX_NAME_BYTES];
	added.is_named |= added.trigger ||
			  (added.async_kind && rt_strip_state_machine(symbol->name, method) &&
			   rt_chooser_names(chooser, method));
	added.stays_timed |= added.trigger || added.async_kind;
	return rt_functions_define(table, &added, symbol, id);
}

struct rt_error *rt_functions_define(struct rt_functions *table,
				     const struct rt_known_function *known,
				     const struct rt_symbol *symbol, uint32_t *id)
{
	if (table->functions.count + 1 >= RT_MAX_FUNCTIONS)
		return rt_error_new("it has more than %d functions", RT_MAX_FUNCTIONS - 1);
	RT_TRY(RT_VECTOR_PUSH(&table->functions, *known));
	Rt__Function function = RT__FUNCTION__INIT, *only = &function;
	*id = function.id = (uint32_t)table->functions.count;
	function.module = known->module;
	function.address = known->address;
	function.async_kind = known->async_kind;
	function.name = rt_text_field(symbol->name);
	function.signature = rt_text_field(symbol->signature);
	function.file = rt_text_field(symbol->file);
	function.line = symbol->line;
	Rt__Functions functions = RT__FUNCTIONS__INIT;
	functions.n_functions = 1;
	functions.functions = &only;
	return rt_segment_writer_define(table->writer, RT__MESSAGE_TYPE__MESSAGE_FUNCTIONS,
					&functions.base);
}

typedef struct rt_error *definer(struct rt_functions *table, const struct rt_known_function *known,
				 const struct rt_symbol *symbol, uint32_t *id);

static struct rt_error *define_native(struct rt_functions *table, struct rt_module_file *file,
				      const struct rt_known_function *known, definer *define,
				      uint32_t *id)
{
	if (file && file->image) {
		RT_LOCK(&file->lock);
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(file->image, known->address, &symbol));
		if (!*symbol.linkage_name)
			report_missing_names(table, file);
		return define(table, known, &symbol, id);
	}
	if (file)
		report_missing_names(table, file);
	char name[NAME_MAX + 32];
	snprintf(name, sizeof(name), "%.255s+0x%" PRIx64, file ? basename(file->path) : "?",
		 known->address);
	return define(table, known, &(struct rt_symbol){.name = name, .signature = "", .file = ""},
		      id);
}

static uint64_t key_of(uint32_t module, uint64_t address)
{
	return ((uint64_t)module << ADDRESS_BITS | (address & ((1ULL << ADDRESS_BITS) - 1))) ?: 1;
}

static struct rt_error *find_native(struct rt_functions *table, struct rt_module_file *file,
				    uint64_t address, bool is_patched, uint32_t *id)
{
	uint64_t module = 0;
	if (file)
		RT_TRY(module_id(table, file, &module));
	*id = 0;
	if (module & MODULE_NOT_CHOSEN && !is_patched)
		return NULL;
	const struct rt_known_function function = {.module = (uint32_t)module,
						   .address =
							   address & ((1ULL << ADDRESS_BITS) - 1),
						   .is_patched = is_patched};
	uint64_t *known = rt_map_at(&table->function_ids, key_of(function.module, address));
	if (!known)
		return rt_error_no_memory();
	if (*known)
		*id = (uint32_t)*known;
	else
		RT_TRY(define_native(table, file, &function, rt_functions_add, id));
	*known = *id;
	if (*id && table->functions.items[*id - 1].is_muted)
		*id = 0;
	return NULL;
}

struct rt_error *rt_functions_native(struct rt_functions *table, struct rt_module_file *file,
				     uint64_t address, uint32_t *id)
{
	return find_native(table, file, address, false, id);
}

struct rt_error *rt_functions_patched(struct rt_functions *table, struct rt_module_file *file,
				      uint64_t address, uint32_t *id)
{
	return find_native(table, file, address, true, id);
}

static void mark_as_tail(const char *name, char out[static RT_MAX_NAME_BYTES])
{
	static const char mark[] = RT_TAIL_CALL_MARK;
	snprintf(out, RT_MAX_NAME_BYTES, "%.*s%s", (int)(RT_MAX_NAME_BYTES - sizeof(mark)), name,
		 *name ? mark : "");
}

static struct rt_error *define_tail(struct rt_functions *table,
				    const struct rt_known_function *known,
				    const struct rt_symbol *symbol, uint32_t *id)
{
	char name[RT_MAX_NAME_BYTES], signature[RT_MAX_NAME_BYTES];
	mark_as_tail(symbol->name, name);
	mark_as_tail(symbol->signature, signature);
	return rt_functions_define(
		table, known, &(struct rt_symbol){.name = name, .signature = signature, .file = ""},
		id);
}

struct rt_error *rt_functions_tail(struct rt_functions *table, uint32_t function, uint32_t *id)
{
	const struct rt_known_function *jumper = &table->functions.items[function - 1];
	*id = jumper->tail;
	if (*id)
		return NULL;
	struct rt_known_function tail = {.module = jumper->module, .tail_of = function};
	struct rt_module_file *file;
	rt_functions_locate(table, function, &file, &tail.address);
	RT_TRY(define_native(table, file, &tail, define_tail, id));
	table->functions.items[function - 1].tail = *id;
	return NULL;
}

bool rt_functions_is_muted(const struct rt_functions *table, const struct rt_module_file *file,
			   uint64_t address)
{
	const uint64_t *module = rt_map_find(&table->module_ids, (uintptr_t)file);
	const uint64_t *id =
		module ? rt_map_find(&table->function_ids, key_of((uint32_t)*module, address))
		       : NULL;
	return id && *id && table->functions.items[*id - 1].is_muted;
}

void rt_functions_locate(const struct rt_functions *table, uint32_t id,
			 struct rt_module_file **file, uint64_t *address)
{
	const struct rt_known_function *function = &table->functions.items[id - 1];
	*file = function->module ? table->modules.items[function->module - 1] : NULL;
	*address = function->address;
}

void rt_functions_destroy(struct rt_functions *table)
{
	RT_VECTOR_EACH (file, &table->modules)
		rt_module_file_release(*file);
	rt_vector_free(&table->modules);
	rt_vector_free(&table->functions);
	rt_map_free(&table->module_ids);
	rt_map_free(&table->function_ids);
	rt_map_free(&table->leaders);
}
