#include "collect/pairing/outer_frames.h"

enum {
	CODE_NOTE,
	FRAME_POINTER_NOTE,
	STACK_POINTER_NOTE,
	FIRST_WORD_NOTE
};

enum {
	CALL_ALIGNMENT = 16
};

struct word {
	uint64_t value;
	uint32_t module;
};

struct unwinding {
	struct rt_site_table *sites;
	const rt_caller_notes *notes;
	/* The registers of the next frame out. */
	struct word code;
	uint64_t stack_pointer, frame_pointer;
	/* Innermost first. */
	RT_VECTOR(struct rt_frame) frames;
	bool is_complete;
	/* If set, it gets where each frame stands, and no function is defined. */
	rt_places *places;
};

static void unwinding_free(struct unwinding *unwinding)
{
	rt_vector_free(&unwinding->frames);
}

static uint64_t payload_of(const struct rt_copied_record *note)
{
	return note->word >> RT_PAYLOAD_SHIFT;
}

static struct word word_in(const struct rt_copied_record *note)
{
	return (struct word){note->ticks, (uint32_t)(payload_of(note) >> 32)};
}

static int compare_to_note(const void *position, const void *note)
{
	return rt_height(*(const uint32_t *)position, (uint32_t)payload_of(note));
}

/* Zero if it is no address of code or of a frame, or was out of the agent's reach. */
static struct word word_at(const struct unwinding *unwinding, uint64_t address)
{
	const rt_caller_notes *notes = unwinding->notes;
	const struct rt_copied_record *note =
		bsearch(&(uint32_t){rt_position(address)}, notes->items + FIRST_WORD_NOTE,
			notes->count - FIRST_WORD_NOTE, sizeof(*note), compare_to_note);
	return note ? word_in(note) : (struct word){0};
}

/* Moves out of a frame that ends at `end`, and keeps it unless `callee` is 0. */
static struct rt_error *pass_frame(struct unwinding *unwinding, uint32_t callee, uint64_t end)
{
	const struct rt_frame frame = {.callee = callee,
				       .position = rt_position(end),
				       .stack_pointer = rt_position(unwinding->stack_pointer)};
	unwinding->stack_pointer = end;
	return callee ? RT_VECTOR_PUSH(&unwinding->frames, frame) : NULL;
}

struct examined {
	bool can_unwind;
	struct rt_unwind_step step;
	/* 0 unless the function has hooks and is chosen. */
	uint32_t callee;
};

/* `function` may be NULL, which spares reading its code. */
static struct rt_error *read_image(const struct rt_place *place, struct examined *out,
				   struct rt_hooked_function *function)
{
	RT_LOCK(&place->file->lock);
	out->can_unwind = rt_image_unwind(place->file->image, place->address, &out->step);
	return function ? rt_image_hooked_function_at(place->file->image, place->address, function)
			: NULL;
}

static struct rt_error *examine(const struct unwinding *unwinding, struct examined *out)
{
	struct rt_site_table *sites = unwinding->sites;
	const struct word code = unwinding->code;
	*out = (struct examined){0};
	RT_LOCK(&sites->lock);
	struct rt_place place;
	/* A return address may be past its function's end. */
	RT_TRY(rt_site_table_locate(sites, code.module, code.value - 1, &place));
	if (!place.file || !place.file->image)
		return NULL;
	if (unwinding->places)
		return read_image(&place, out, NULL) ?: RT_VECTOR_PUSH(unwinding->places, place);
	struct rt_hooked_function function;
	RT_TRY(read_image(&place, out, &function));
	uint32_t id = 0;
	if (function.address)
		RT_TRY(rt_functions_native(&sites->functions, place.file, function.address, &id));
	uint64_t patched = 0;
	if (!function.address)
		RT_TRY(rt_patched_function_at(sites, place.file, place.address, &patched));
	if (patched)
		RT_TRY(rt_functions_patched(&sites->functions, place.file, patched, &id));
	if (id)
		out->callee = id << RT_CALLEE_SHIFT |
			      (function.has_penter || patched ? RT_CALLEE_PLACED : 0);
	return NULL;
}

/* The first frame is that of the hook's caller, for whose event `site` is; NULL for the others. */
static struct rt_error *unwind_one(struct unwinding *unwinding, const struct rt_site *site)
{
	struct examined found;
	RT_TRY(examine(unwinding, &found));
	const struct rt_unwind_step *step = &found.step;
	uint64_t end =
		step->frame_offset +
		(step->is_from_frame_pointer ? unwinding->frame_pointer : unwinding->stack_pointer);
	unwinding->code = (struct word){0};
	if (!found.can_unwind || end <= unwinding->stack_pointer)
		return NULL;
	if (site && site->step > 0 && !(site->callee & RT_CALLEE_INLINED))
		found.callee = 0;
	if (site && site->step < 0 && site->callee != found.callee)
		RT_TRY(pass_frame(unwinding, site->callee | RT_CALLEE_INLINED, end));
	RT_TRY(pass_frame(unwinding, found.callee, end));
	unwinding->is_complete = !step->return_address;
	if (step->return_address)
		unwinding->code = word_at(unwinding, end + step->return_address);
	if (step->frame_pointer)
		unwinding->frame_pointer = word_at(unwinding, end + step->frame_pointer).value;
	return NULL;
}

/* `site` is that of the hook at which the notes begin, if its frame is to be opened. */
static struct rt_error *unwind_from(struct unwinding *unwinding, const struct rt_site *site)
{
	if (unwinding->notes->count < FIRST_WORD_NOTE)
		return NULL;
	const struct rt_copied_record *notes = unwinding->notes->items;
	unwinding->code = word_in(&notes[CODE_NOTE]);
	unwinding->frame_pointer = notes[FRAME_POINTER_NOTE].ticks;
	uint64_t stack = unwinding->stack_pointer = notes[STACK_POINTER_NOTE].ticks;

	/* At _penter, _pexit and a jump to a leave hook, the frame is only its return address. */
	if (site && stack % CALL_ALIGNMENT) {
		unwinding->code = word_at(unwinding, stack);
		RT_TRY(pass_frame(unwinding, site->step < 0 ? site->callee : 0,
				  stack + sizeof(void *)));
		site = NULL;
	}
	for (; unwinding->code.module; site = NULL)
		RT_TRY(unwind_one(unwinding, site));
	return NULL;
}

static struct rt_error *unwind(struct unwinding *unwinding, uint32_t number)
{
	const struct rt_site *site;
	RT_TRY(rt_site_table_resolve(unwinding->sites, number, &site));
	return site ? unwind_from(unwinding, site) : NULL;
}

struct rt_error *rt_outer_frames_list(struct rt_site_table *sites, const rt_caller_notes *notes,
				      rt_places *out, bool *is_complete)
{
	RT_CLEANUP(unwinding_free)
	struct unwinding unwinding = {.sites = sites, .notes = notes, .places = out};
	RT_TRY(unwind_from(&unwinding, NULL));
	*is_complete = unwinding.is_complete;
	return NULL;
}

static struct rt_error *list_methods(struct unwinding *unwinding)
{
	for (size_t i = unwinding->notes->count; i--;) {
		const struct rt_copied_record *note = &unwinding->notes->items[i];
		const struct rt_site *site;
		RT_TRY(rt_site_table_resolve(unwinding->sites, (uint32_t)payload_of(note), &site));
		unwinding->stack_pointer = note->ticks;
		/* Its callees' frames end at its stack pointer, and its own at least two words up.
		 */
		if (site && site->step)
			RT_TRY(pass_frame(unwinding, site->callee | RT_CALLEE_OUTER_METHOD,
					  note->ticks + sizeof(void *)));
	}
	unwinding->is_complete = true;
	return NULL;
}

struct rt_error *rt_outer_frames_open(struct rt_track *track, const rt_caller_notes *notes,
				      uint32_t site, uint64_t ticks)
{
	/* From a fork, or a switch of fibers. */
	if (track->depth)
		return NULL;
	RT_CLEANUP(unwinding_free)
	struct unwinding unwinding = {.sites = &track->process->sites, .notes = notes};
	RT_TRY(site ? unwind(&unwinding, site) : list_methods(&unwinding));
	if (!unwinding.is_complete)
		RT_TRY(rt_track_lose_callers(track, ticks));
	for (size_t i = unwinding.frames.count; i--;)
		RT_TRY(rt_track_reopen(track, &unwinding.frames.items[i], RT_FRAME_INHERITED,
				       ticks));
	return NULL;
}
