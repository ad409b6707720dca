#include "collect/functions/stack_table.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "trace/format.h"

enum {
	/* Recursion can make each call's stack a new one. This many take about 60 MB. */
	MOST_STACKS = 1 << 20,
};

#define OF_FUNCTION 0x80000000U

static struct rt_error *write_frame(struct rt_stack_table *table, struct rt_site_table *sites,
				    const struct rt_stack_frame *frame)
{
	Rt__Frame message = RT__FRAME__INIT;
	message.id = ++table->frame_count;
	message.name = rt_text_field(frame->name);
	message.module = rt_text_field(frame->module);
	message.file = rt_text_field(frame->file);
	message.line = frame->line;
	message.runtime =
		frame->is_managed ? RT__RUNTIME__RUNTIME_CLR : RT__RUNTIME__RUNTIME_NATIVE;
	message.il_place = frame->il_offset + 1;
	message.inlined = frame->is_inlined;
	return rt_segment_writer_define(sites->functions.writer, RT__MESSAGE_TYPE__MESSAGE_FRAME,
					&message.base);
}

static struct rt_error *need_unknown_frame(struct rt_stack_table *table,
					   struct rt_site_table *sites)
{
	static const struct rt_stack_frame unknown = {.name = "[unknown callers]",
						      .module = "",
						      .file = "",
						      .il_offset = RT_NO_IL_OFFSET};
	if (table->unknown_frame)
		return NULL;
	table->unknown_frame = table->frame_count + 1;
	return write_frame(table, sites, &unknown);
}

static uint64_t pack(uint32_t first, size_t count)
{
	return (uint64_t)count << 32 | first;
}

static struct rt_frame_ids unpack(uint64_t packed)
{
	return (struct rt_frame_ids){(uint32_t)packed, (uint32_t)(packed >> 32)};
}

static struct rt_error *define_native(struct rt_stack_table *table, struct rt_site_table *sites,
				      const struct rt_place *place, uint64_t *packed)
{
	RT_CLEANUP(rt_vector_free) rt_stack_frames frames = {0};
	RT_LOCK(&place->file->source_lock);
	if (!place->file->source_image)
		return rt_error_no_memory();
	RT_TRY(rt_image_frames_at(place->file->source_image, place->address, &frames));
	*packed = pack(table->frame_count + 1, frames.count);
	RT_VECTOR_EACH (frame, &frames)
		RT_TRY(write_frame(table, sites, frame));
	return NULL;
}

struct rt_error *rt_stack_table_native(struct rt_stack_table *table, struct rt_site_table *sites,
				       const struct rt_place *place, struct rt_frame_ids *out)
{
	uint64_t *file = rt_map_at(&table->files, (uintptr_t)place->file);
	if (file && !*file) {
		RT_TRY(RT_VECTOR_PUSH(&table->by_address, (struct rt_map){0}));
		*file = table->by_address.count;
	}
	uint64_t *known =
		file ? rt_map_at(&table->by_address.items[*file - 1], place->address ?: 1) : NULL;
	if (!known)
		return rt_error_no_memory();
	if (!*known)
		RT_TRY(define_native(table, sites, place, known));
	*out = unpack(*known);
	return NULL;
}

static struct rt_error *define_managed(struct rt_stack_table *table, struct rt_site_table *sites,
				       uint32_t number, uint64_t *packed)
{
	struct rt_ring_site site = *(volatile struct rt_ring_site *)&sites->ring->sites[number];
	struct rt_stack_frame frame;
	char *texts[2] = {0};
	*packed = pack(table->frame_count + 1, 1);
	struct rt_error *err = rt_assemblies_describe_place(&sites->assemblies, &sites->functions,
							    sites->ring, &site, &frame, texts)
				       ?: write_frame(table, sites, &frame);
	free(texts[0]);
	free(texts[1]);
	return err;
}

struct rt_error *rt_stack_table_managed(struct rt_stack_table *table, struct rt_site_table *sites,
					uint32_t number, struct rt_frame_ids *out)
{
	if (!number || number >= sites->ring->geometry.sites) {
		RT_TRY(need_unknown_frame(table, sites));
		*out = (struct rt_frame_ids){table->unknown_frame, 1};
		return NULL;
	}
	uint64_t *known = rt_map_at(&table->by_site, number);
	if (!known)
		return rt_error_no_memory();
	if (!*known)
		RT_TRY(define_managed(table, sites, number, known));
	*out = unpack(*known);
	return NULL;
}

/* `inner` is a frame, or OF_FUNCTION beside a function. */
static struct rt_error *extend(struct rt_stack_table *table, struct rt_site_table *sites,
			       uint32_t inner, uint32_t *id)
{
	uint32_t outer = *id;
	uint64_t *known = rt_map_at(&table->stacks, (uint64_t)outer << 32 | inner);
	if (!known)
		return rt_error_no_memory();
	*id = (uint32_t)*known;
	if (*id)
		return NULL;
	Rt__Stack message = RT__STACK__INIT;
	*known = *id = message.id = ++table->stack_count;
	message.outer = outer;
	*(inner & OF_FUNCTION ? &message.function : &message.frame) = inner & ~OF_FUNCTION;
	return rt_segment_writer_define(sites->functions.writer, RT__MESSAGE_TYPE__MESSAGE_STACK,
					&message.base);
}

static void note_fullness(struct rt_stack_table *table, struct rt_recording_state *recording)
{
	if (table->is_full || table->stack_count < MOST_STACKS)
		return;
	table->is_full = true;
	recording->notice(
		recording->collector,
		rt_error_new(
			"a process passed the limit of %s different stacks, so from then on only "
			"the nearest caller was stored; give --stack fewer functions",
			rt_format_count(MOST_STACKS).text));
}

struct rt_error *rt_stack_table_entry(struct rt_stack_table *table, struct rt_site_table *sites,
				      uint32_t function, const rt_numbers *frames, bool is_complete,
				      uint32_t *id)
{
	note_fullness(table, sites->functions.recording);
	size_t count = table->is_full && frames->count ? 1 : frames->count;
	*id = 0;
	if (!is_complete || count < frames->count) {
		RT_TRY(need_unknown_frame(table, sites));
		RT_TRY(extend(table, sites, table->unknown_frame, id));
	}
	while (count--)
		RT_TRY(extend(table, sites, (uint32_t)frames->items[count], id));
	return extend(table, sites, OF_FUNCTION | function, id);
}

void rt_stack_table_destroy(struct rt_stack_table *table)
{
	RT_VECTOR_EACH (map, &table->by_address)
		rt_map_free(map);
	rt_vector_free(&table->by_address);
	rt_map_free(&table->files);
	rt_map_free(&table->by_site);
	rt_map_free(&table->stacks);
}
