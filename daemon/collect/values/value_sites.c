#include "collect/values/value_sites.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/values/told_signature.h"
#include "collect/values/value_choice.h"
#include "collect/values/value_plan.h"
#include "proto/futex.h"

#define TABLE_BYTES (RT_MAX_SITES * sizeof(struct rt_value_site))

struct rt_error *rt_value_sites_init(struct rt_value_sites *values, struct rt_site_table *table)
{
	const struct rt_ring *ring = table->ring;
	size_t words = (size_t)ring->geometry.sites + ring->geometry.modules;
	size_t used = sizeof(struct rt_plan_desk) + (words * sizeof(uint32_t));
	if (used > rt_plan_area_bytes(ring))
		return rt_error_new("its ring has no room for the plans of --args");
	void *sites = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (sites == MAP_FAILED)
		return rt_error_no_memory();
	ring->header->judges_sites = true;
	*values = (struct rt_value_sites){.table = table, .sites = sites, .used = (uint32_t)used};
	return NULL;
}

void rt_value_sites_destroy(struct rt_value_sites *values)
{
	if (values->sites)
		munmap(RT_TAKE(values->sites), TABLE_BYTES);
	rt_map_free(&values->described);
}

static uint32_t last_asked(const struct rt_value_sites *values)
{
	const struct rt_ring *ring = values->table->ring;
	uint32_t asked = rt_plan_desk(ring)->asked;
	return MIN(asked, ring->geometry.sites - 1);
}

bool rt_value_sites_are_asked(const struct rt_value_sites *values)
{
	return values->sites && last_asked(values) > values->answered;
}

static void notice(const struct rt_value_sites *values, struct rt_error *what)
{
	const struct rt_recording_state *recording = values->table->functions.recording;
	recording->notice(recording->collector, what);
}

/* Gives the offset of room in the plans' area, or 0 if that is full. */
static uint32_t take_room(struct rt_value_sites *values, size_t bytes)
{
	uint32_t start = roundup(values->used, sizeof(struct rt_lane));
	if (start + bytes > rt_plan_area_bytes(values->table->ring)) {
		notice(values, rt_error_new("--args has chosen more functions than the ring has "
					    "room for, so some have unknown values; choose fewer"));
		return 0;
	}
	values->used = start + (uint32_t)bytes;
	return start;
}

static struct rt_error *locate(struct rt_value_sites *values, uint32_t module, uint64_t address,
			       struct rt_place *out)
{
	RT_LOCK(&values->table->lock);
	return rt_site_table_locate(values->table, module, address, out);
}

static struct rt_error *tell_chosen_code(struct rt_value_sites *values, uint32_t module)
{
	const struct rt_ring *ring = values->table->ring;
	if (!module || module >= ring->geometry.modules || *rt_module_word(ring, module))
		return NULL;
	struct rt_place place;
	RT_TRY(locate(values, module, 0, &place));
	const rt_chosen_ranges *ranges = &(rt_chosen_ranges){0};
	if (place.file && place.file->image)
		RT_TRY(rt_value_choice_of_file(values->table->functions.recording->chooser,
					       place.file, &ranges));
	uint32_t offset =
		take_room(values, sizeof(struct rt_chosen_code) +
					  (ranges->count * sizeof(struct rt_chosen_range)));
	if (!offset)
		return NULL;
	struct rt_chosen_code *code = (struct rt_chosen_code *)(ring->text + offset);
	code->count = ranges->count;
	for (size_t i = 0; i < ranges->count; i++)
		code->ranges[i] = ranges->items[i];
	*rt_module_word(ring, module) = offset;
	return NULL;
}

/* Gives 0 unless --args has chosen the site's function. */
static struct rt_error *chosen_function(struct rt_site_table *table, uint32_t number, uint32_t *id,
					enum rt_value_part *part)
{
	const struct rt_site *site;
	*id = 0;
	RT_TRY(rt_site_table_resolve(table, number, &site));
	if (!site || !site->step)
		return NULL;
	RT_LOCK(&table->lock);
	if (table->functions.functions.items[rt_callee_id(site->callee) - 1].has_values)
		*id = rt_callee_id(site->callee);
	*part = site->step > 0 ? RT_ARGUMENTS : RT_RESULT;
	return NULL;
}

static struct rt_error *describe_once(struct rt_value_sites *values, uint32_t id,
				      const struct rt_signature *signature)
{
	RT_LOCK(&values->table->lock);
	uint64_t *times = rt_map_at(&values->described, id);
	if (!times)
		return rt_error_no_memory();
	return (*times)++ ? NULL
			  : rt_signature_write(signature, id, values->table->functions.writer);
}

static void publish(struct rt_value_sites *values, uint32_t number, uint32_t id,
		    const struct rt_value_site *layout)
{
	RT_LOCK(&values->table->lock);
	struct rt_value_site *site = &values->sites[number];
	if (site->function)
		return;
	site->known = layout->known;
	site->idle_lanes = layout->idle_lanes;
	site->lanes = layout->lanes;
	site->texts = layout->texts;
	/* Release: other threads use the rest once they see this. */
	atomic_store_explicit(&site->function, id, memory_order_release);
}

static struct rt_error *read_signature(struct rt_value_sites *values, uint32_t id,
				       const struct rt_place *function, struct rt_signature *out)
{
	if (!function->file || !function->file->source_image)
		return NULL;
	bool is_known;
	{
		struct rt_module_file *file = function->file;
		RT_LOCK(&file->source_lock);
		RT_TRY(rt_values_describe(file->source_image, function->address, out, &is_known));
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(file->source_image, function->address, &symbol));
		if (!is_known && !file->lacks_types)
			notice(values, rt_error_no_types(symbol.name, file->path));
		file->lacks_types |= !is_known;
	}
	return is_known ? describe_once(values, id, out) : NULL;
}

static struct rt_error *make_plan(struct rt_value_sites *values, uint32_t number,
				  const struct rt_ring_site *site, uint32_t *word)
{
	uint32_t id;
	enum rt_value_part part;
	RT_TRY(chosen_function(values->table, number, &id, &part));
	if (!id)
		return NULL;
	struct rt_planned_site planned = {.defined = site, .part = part};
	{
		RT_LOCK(&values->table->lock);
		rt_functions_locate(&values->table->functions, id, &planned.function.file,
				    &planned.function.address);
	}
	RT_TRY(locate(values, site->address_module, site->address, &planned.hook));
	RT_CLEANUP(rt_signature_free) struct rt_signature signature = {0};
	RT_TRY(read_signature(values, id, &planned.function, &signature));
	if (!signature.parts[part].count)
		return NULL;

	struct rt_drafted_plan draft;
	RT_TRY(rt_value_plan_draft(&planned, &signature.parts[part], &draft));
	size_t lane_bytes = (size_t)draft.head.notes * RT_NOTE_LANES * sizeof(struct rt_lane);
	*word = take_room(values, sizeof(draft.head) + lane_bytes);
	if (!*word)
		return NULL;
	char *room = values->table->ring->text + *word;
	memcpy(mempcpy(room, &draft.head, sizeof(draft.head)), draft.lanes, lane_bytes);
	publish(values, number, id,
		&(struct rt_value_site){.known = draft.known,
					.lanes = draft.lane_count,
					.texts = draft.head.texts});
	return NULL;
}

static struct rt_error *answer(struct rt_value_sites *values, uint32_t number)
{
	const struct rt_ring *ring = values->table->ring;
	struct rt_ring_site site = *(volatile struct rt_ring_site *)&ring->sites[number];
	RT_TRY(tell_chosen_code(values, rt_code_of_site(&site, &(uint64_t){0})));
	uint32_t word = RT_PLAN_NONE;
	RT_TRY(make_plan(values, number, &site, &word));
	if (word == RT_PLAN_NONE)
		rt_site_table_decline_values(values->table, number);
	rt_plan_desk(ring)->words[number] = word;
	return NULL;
}

struct rt_error *rt_value_sites_answer(struct rt_value_sites *values)
{
	if (!rt_value_sites_are_asked(values))
		return NULL;
	struct rt_plan_desk *desk = rt_plan_desk(values->table->ring);
	for (uint32_t last = last_asked(values); values->answered < last;) {
		if (desk->words[++values->answered] == RT_PLAN_ASKED)
			RT_TRY(answer(values, values->answered));
	}
	desk->answered = values->answered;
	rt_futex_wake(&desk->answered);
	return NULL;
}

struct rt_error *rt_value_sites_resolve(struct rt_value_sites *values, uint32_t number)
{
	const struct rt_ring *ring = values->table->ring;
	uint32_t id;
	enum rt_value_part part;
	RT_TRY(chosen_function(values->table, number, &id, &part));
	if (!id || !(values->table->sites[number].callee & RT_CALLEE_MANAGED))
		return NULL;
	RT_CLEANUP(rt_told_signature_free) struct rt_told_signature told = {0};
	RT_TRY(rt_told_signature_read(ring, rt_plan_desk(ring)->words[number], &told));
	RT_TRY(describe_once(values, id, &told.signature));
	const rt_parameters *parameters = &told.signature.parts[part];
	struct rt_value_site layout = {0};
	for (size_t i = 0; i < MIN(parameters->count, RT_MAX_VALUES); i++) {
		const struct rt_parameter *parameter = &parameters->items[i];
		layout.known |= (uint32_t)(parameter->kind != RT_VALUE_OPAQUE) << i;
		layout.texts += rt_value_has_text(parameter->kind);
		for (uint32_t lane = 0; lane < told.lanes[part][i]; lane++)
			layout.idle_lanes |= (uint64_t)(lane >= rt_lanes_for(parameter->size))
					     << layout.lanes++;
	}
	publish(values, number, id, &layout);
	return NULL;
}
