#include "collect/functions/site_table.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/ring_reader.h"

#define TABLE_BYTES (RT_MAX_SITES * (sizeof(struct rt_site) + sizeof(struct rt_plain_site)))

struct rt_error *rt_site_table_init(struct rt_site_table *table, const struct rt_ring *ring,
				    struct rt_recording_state *recording,
				    struct rt_segment_writer *writer)
{
	/* Sparse, and never moved, so that threads can read it while it grows. */
	void *sites = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (sites == MAP_FAILED)
		return rt_error_no_memory();
	madvise(sites, TABLE_BYTES, MADV_NOHUGEPAGE);
	*table = (struct rt_site_table){
		.sites = sites,
		.plain_sites = (struct rt_plain_site *)((struct rt_site *)sites + RT_MAX_SITES),
		.is_fast = rt_chooser_is_fast(recording->chooser),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.ring = ring,
		.functions = {.recording = recording, .writer = writer, .header = ring->header},
	};
	ring->header->judges_sites = *rt_chooser_text(recording->chooser) != '\0';
	return NULL;
}

void rt_site_table_destroy(struct rt_site_table *table)
{
	if (table->sites)
		munmap(RT_TAKE(table->sites), TABLE_BYTES);
	for (size_t i = 0; i < table->files.capacity; i++)
		rt_module_file_release((struct rt_module_file *)table->files.entries[i].value);
	rt_map_free(&table->files);
	rt_map_free(&table->labels);
	rt_patched_free(&table->patched);
	rt_assemblies_destroy(&table->assemblies);
	rt_functions_destroy(&table->functions);
}

static struct rt_error *find_file(struct rt_site_table *table, const struct rt_ring_module *module,
				  struct rt_module_file **out)
{
	struct rt_recording_state *recording = table->functions.recording;
	*out = rt_recording_find_file(recording, &module->file);
	if (*out)
		return NULL;
	RT_CLEANUP(rt_free)
	char *path = rt_ring_copy_text(table->ring, &module->path, PATH_MAX, NULL);
	return path ? rt_module_files_seek(&recording->files, &module->file, path, out)
		    : rt_error_no_memory();
}

struct rt_error *rt_site_table_locate(struct rt_site_table *table, uint32_t number,
				      uint64_t address, struct rt_place *out)
{
	*out = (struct rt_place){.address = address};
	if (!number || number >= table->ring->geometry.modules)
		return NULL;
	struct rt_ring_module module =
		*(volatile struct rt_ring_module *)&table->ring->modules[number];
	uint64_t *known = rt_map_at(&table->files, number);
	if (!known)
		return rt_error_no_memory();
	out->file = (struct rt_module_file *)*known;
	if (!out->file)
		RT_TRY(find_file(table, &module, &out->file));
	*known = (uintptr_t)out->file;
	out->address -= module.bias;
	return NULL;
}

/* The name lives as long as the image, which the table holds. */
static struct rt_error *linkage_name_of(const struct rt_place *function, const char **out)
{
	*out = "";
	if (!function->file || !function->file->image)
		return NULL;
	RT_LOCK(&function->file->lock);
	struct rt_symbol symbol;
	RT_TRY(rt_image_symbol(function->file->image, function->address, &symbol));
	*out = symbol.linkage_name;
	return NULL;
}

static struct rt_error *examine_hook(struct rt_site_table *table, const struct rt_ring_site *site,
				     const struct rt_place *function, struct rt_hook_site *out)
{
	*out = (struct rt_hook_site){0};
	struct rt_place hook;
	RT_TRY(rt_site_table_locate(table, site->address_module, site->address, &hook));
	if (!hook.file || !hook.file->image)
		return NULL;
	struct rt_hook_call call = {
		.return_address = hook.address,
		.function_address = function->file == hook.file ? function->address : 0,
		.frame_pointer_distance = site->frame_pointer_distance,
	};
	RT_TRY(linkage_name_of(function, &call.linkage_name));
	RT_LOCK(&hook.file->lock);
	return rt_image_hook_site(hook.file->image, &call, out);
}

static void make_enter(struct rt_site *site)
{
	site->op = RT_OP_ENTER + rt_stored_callee(site->callee);
	site->step = sizeof(struct rt_frame);
}

static void make_leave(struct rt_site *site)
{
	site->op = RT_OP_LEAVE;
	site->clearance = 1;
	site->match = UINT32_MAX << RT_CALLEE_SHIFT;
	site->step = -(int32_t)sizeof(struct rt_frame);
}

/* Release: other threads use the rest of the site, and its function's id, once they see this. */
static void publish(struct rt_site_table *table, struct rt_site *site, uint32_t reach)
{
	struct rt_plain_site *plain = &table->plain_sites[site - table->sites];
	uint32_t untimed_op = site->step > 0 ? site->op + RT_CALLEE_UNTIMED : RT_OP_UNTIMED_LEAVE;
	plain->key = (uint64_t)site->rise << 32 | site->callee;
	plain->op = table->is_fast ? untimed_op : site->op;
	plain->step = site->step;
	uint64_t checked = (uint64_t)(reach == UINT32_MAX ? 0 : -reach) << 32 | site->match;
	uint64_t expected = (uint64_t)site->clearance << 32 | (site->callee & site->match);
	bool may_be_plain = site->step && !site->async_role;
	/* With `bias` alone, only an event that is plain anyway passes. */
	atomic_store_explicit(&plain->bias, may_be_plain ? checked - expected : 0,
			      memory_order_release);
	atomic_store_explicit(&plain->ignored, may_be_plain ? ~checked : 0, memory_order_release);
	atomic_store_explicit(&site->reach, reach, memory_order_release);
}

/* Where a site's mode is. `*when_on` is what that holds in RT_MODE_TIMED. */
static _Atomic uint32_t *mode_of(const struct rt_ring *ring, uint32_t number, uint32_t *when_on)
{
	volatile struct rt_ring_site *shared = &ring->sites[number];
	*when_on = RT_MODE_TIMED;
	if (shared->kind == RT_SITE_CLR_ENTER || shared->kind == RT_SITE_CLR_LEAVE)
		return &ring->sites[number].mode;
	*when_on = number << RT_SITE_SHIFT;
	return &ring->index[shared->entry % ring->geometry.index_entries].site_and_mode;
}

/* `from` has a bit for each mode that the site may leave. */
static void set_mode(const struct rt_site_table *table, uint32_t number, uint32_t from,
		     enum rt_site_mode wanted)
{
	uint32_t when_on;
	_Atomic uint32_t *mode = mode_of(table->ring, number, &when_on);
	/* Even a swap that fails would take the line from the program's core. */
	uint32_t found = atomic_load_explicit(mode, memory_order_relaxed);
	const uint32_t tail = found & RT_MODE_TAIL_BITS, old = found - tail - when_on;
	if (old < CHAR_BIT * sizeof(from) && from >> old & 1)
		atomic_compare_exchange_strong(
			mode, &found, when_on | wanted | (wanted == RT_MODE_OFF ? 0 : tail));
}

void rt_site_table_silence(const struct rt_site_table *table, uint32_t number)
{
	set_mode(table, number, ~(1U << RT_MODE_OFF), RT_MODE_OFF);
}

void rt_site_table_decline_values(const struct rt_site_table *table, uint32_t number)
{
	set_mode(table, number, 1 << RT_MODE_VALUES, RT_MODE_TIMED);
}

void rt_site_table_decline_stacks(const struct rt_site_table *table, uint32_t number)
{
	set_mode(table, number, 1 << RT_MODE_STACKED, RT_MODE_TIMED);
}

void rt_site_table_decline_targets(const struct rt_site_table *table, uint32_t number)
{
	uint32_t when_on;
	_Atomic uint32_t *mode = mode_of(table->ring, number, &when_on);
	uint32_t found = atomic_load_explicit(mode, memory_order_relaxed);
	if (found & RT_MODE_TELLS_TARGET && found >> RT_SITE_SHIFT == number)
		atomic_compare_exchange_strong(mode, &found, found - RT_MODE_TELLS_TARGET);
}

struct rt_error *rt_site_table_tail_function(struct rt_site_table *table, uint32_t number,
					     uint32_t *id)
{
	struct rt_site *site = &table->sites[number];
	/* Acquire: the function has been defined. */
	*id = atomic_load_explicit(&site->tail_function, memory_order_acquire);
	if (*id)
		return NULL;
	RT_LOCK(&table->lock);
	RT_TRY(rt_functions_tail(&table->functions, rt_callee_id(site->callee), id));
	atomic_store_explicit(&site->tail_function, *id, memory_order_release);
	return NULL;
}

void rt_site_table_set_untimed(const struct rt_site_table *table, uint32_t number, bool is_untimed)
{
	if (is_untimed)
		set_mode(table, number, 1 << RT_MODE_TIMED, RT_MODE_UNTIMED);
	else
		set_mode(table, number, 1 << RT_MODE_UNTIMED, RT_MODE_TIMED);
}

void rt_site_table_switch_off(struct rt_site_table *table, struct rt_site *site)
{
	rt_site_table_silence(table, (uint32_t)(site - table->sites));
	site->step = 0;
	site->match = UINT32_MAX;
	site->callee = UINT32_MAX;
	publish(table, site, 1);
}

/* A hook with no arguments is known only by where it returns to. */
static struct rt_error *locate_function(struct rt_site_table *table,
					const struct rt_ring_site *site, struct rt_place *out)
{
	if (site->kind != RT_SITE_PENTER && site->kind != RT_SITE_PEXIT)
		return rt_site_table_locate(table, site->function_module, site->function, out);
	RT_TRY(rt_site_table_locate(table, site->address_module, site->address - 1, out));
	if (!out->file || !out->file->image)
		return NULL;
	RT_LOCK(&out->file->lock);
	return rt_image_function_at(out->file->image, out->address, &out->address);
}

/* By position, as a function may return from a piece that has no name. */
static void place_by_return_address(struct rt_site_table *table, struct rt_site *site, bool enters)
{
	site->callee |= RT_CALLEE_PLACED;
	site->rise = sizeof(void *) / RT_POSITION_UNIT;
	(enters ? make_enter : make_leave)(site);
	site->clearance = site->rise + enters;
	site->match = enters ? 0 : RT_CALLEE_PLACED;
	table->has_seen_pexit |= !enters;
	publish(table, site, enters ? RT_NEAR : 1);
}

static struct rt_error *resolve_native(struct rt_site_table *table,
				       const struct rt_ring_site *defined, struct rt_site *site)
{
	struct rt_place function;
	RT_TRY(locate_function(table, defined, &function));
	uint32_t id;
	bool is_in_stub = defined->function &&
			  (defined->kind == RT_SITE_PENTER || defined->kind == RT_SITE_PEXIT);
	RT_TRY((is_in_stub ? rt_functions_patched : rt_functions_native)(
		&table->functions, function.file, function.address, &id));
	if (!id) {
		rt_site_table_switch_off(table, site);
		return NULL;
	}
	site->callee = id << RT_CALLEE_SHIFT;
	site->after_entry =
		defined->kind == RT_SITE_PENTER ? defined->address : defined->function + 1;
	if (defined->kind == RT_SITE_PENTER || defined->kind == RT_SITE_PEXIT) {
		place_by_return_address(table, site, defined->kind == RT_SITE_PENTER);
		return NULL;
	}
	if (defined->kind == RT_SITE_CYG_ENTER) {
		struct rt_hook_site hook;
		RT_TRY(examine_hook(table, defined, &function, &hook));
		site->callee |= hook.inlined ? RT_CALLEE_INLINED : 0;
		site->rise = hook.frame_size / RT_POSITION_UNIT ?: 1;
		/* An inlined copy shares its host's frame. */
		site->clearance = site->rise + !hook.inlined;
		make_enter(site);
	} else {
		make_leave(site);
	}
	publish(table, site, RT_NEAR);
	return NULL;
}

/* Both of a method's sites. Their positions matter only beside a method's outer frame. */
static struct rt_error *resolve_method(struct rt_site_table *table, uint32_t number)
{
	struct rt_ring_site *shared = &table->ring->sites[number];
	struct rt_site *sites = &table->sites[number];
	uint32_t id;
	RT_TRY(rt_assemblies_add_method(&table->assemblies, &table->functions, table->ring, shared,
					&id));
	for (int i = 0; i < 2; i++) {
		if (sites[i].reach)
			continue;
		if (!id) {
			rt_site_table_switch_off(table, &sites[i]);
			continue;
		}
		sites[i].callee = id << RT_CALLEE_SHIFT | RT_CALLEE_MANAGED;
		sites[i].rise = 1;
		const struct rt_known_function *known = &table->functions.functions.items[id - 1];
		sites[i].async_role = known->async_kind ? shared->async_role : 0;
		sites[i].async_trigger = known->trigger;
		(i ? make_leave : make_enter)(&sites[i]);
		publish(table, &sites[i], UINT32_MAX);
	}
	return NULL;
}

static struct rt_error *resolve(struct rt_site_table *table, uint32_t number)
{
	RT_LOCK(&table->lock);
	if (table->sites[number].reach)
		return NULL;
	table->end = MAX(table->end, MIN(number + 2, RT_MAX_SITES));
	struct rt_ring_site defined = *(volatile struct rt_ring_site *)&table->ring->sites[number];
	switch (defined.kind) {
	case RT_SITE_CYG_ENTER:
	case RT_SITE_CYG_LEAVE:
	case RT_SITE_CYG_RESULT:
	case RT_SITE_PENTER:
	case RT_SITE_PEXIT:
		return resolve_native(table, &defined, &table->sites[number]);
	case RT_SITE_CLR_ENTER:
		return number + 1 < table->ring->geometry.sites ? resolve_method(table, number)
								: NULL;
	case RT_SITE_CLR_LEAVE:
		return number ? resolve_method(table, number - 1) : NULL;
	default:
		return NULL;
	}
}

struct rt_error *rt_site_table_resolve(struct rt_site_table *table, uint32_t number,
				       const struct rt_site **out)
{
	*out = NULL;
	if (number >= table->ring->geometry.sites)
		return NULL;
	const struct rt_site *site = &table->sites[number];
	if (!atomic_load_explicit(&site->reach, memory_order_acquire))
		RT_TRY(resolve(table, number));
	*out = atomic_load_explicit(&site->reach, memory_order_acquire) ? site : NULL;
	return NULL;
}

struct rt_error *rt_site_table_exception(struct rt_site_table *table, uint32_t number,
					 uint64_t *label)
{
	*label = 0;
	if (!number || number >= table->ring->geometry.sites)
		return NULL;
	RT_LOCK(&table->lock);
	uint64_t *known = rt_map_at(&table->labels, number);
	if (!known)
		return rt_error_no_memory();
	if (!*known) {
		RT_CLEANUP(rt_free)
		char *name = rt_ring_copy_text(table->ring, &table->ring->sites[number].names,
					       RT_MAX_NAME_BYTES, NULL);
		uint32_t id;
		RT_TRY(name ? rt_functions_add_label(&table->functions, name, &id)
			    : rt_error_no_memory());
		*known = id;
	}
	*label = *known;
	return NULL;
}

struct rt_error *rt_site_table_discount_unchosen(struct rt_site_table *table, uint64_t *lost)
{
	const struct rt_ring *ring = table->ring;
	if (!ring->header->judges_sites)
		return NULL;
	uint64_t unchosen = 0;
	const volatile struct rt_ring_site *shared = ring->sites;
	for (uint32_t number = 1; number < ring->geometry.sites && shared[number].kind; number++) {
		struct rt_ring_entry *entry =
			&ring->index[shared[number].entry % ring->geometry.index_entries];
		if (entry->site_and_mode >> RT_SITE_SHIFT != number || !entry->dropped)
			continue;
		const struct rt_site *site;
		RT_TRY(rt_site_table_resolve(table, number, &site));
		uint32_t dropped = atomic_exchange(&entry->dropped, 0);
		unchosen += site && !site->step ? dropped : 0;
	}
	RT_LOCK(&table->lock);
	table->unchosen_drops += unchosen;
	uint64_t taken = MIN(*lost, table->unchosen_drops);
	table->unchosen_drops -= taken;
	*lost -= taken;
	return NULL;
}
