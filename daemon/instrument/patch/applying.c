#include "instrument/patch/applying.h"

#include <errno.h>

#include "instrument/injection.h"
#include "instrument/patch/area.h"
#include "instrument/patch/halt.h"
#include "instrument/patch/remote_areas.h"

enum {
	/* A library may go during one, and be back before we look. */
	CHECK_ATTEMPTS = 4
};

struct module {
	const struct rt_patch_choice *choice;
	uint64_t bias;
	/* It has no table if the agent has patched the module itself. */
	struct rt_remote_area area;
};

struct patching {
	const struct rt_address_space *space;
	RT_VECTOR(struct module) modules;
	bool has_failed;
};

RT_DEFINE_CLEANUP(struct rt_image, rt_image_close)

static void free_patching(struct patching *patching)
{
	RT_VECTOR_EACH (module, &patching->modules)
		free(module->area.table);
	rt_vector_free(&patching->modules);
}

static struct rt_error *choose_in(struct rt_applier *applier, const struct rt_target *target,
				  const struct rt_mapping *code, struct patching *out)
{
	bool is_whole =
		rt_patch_takes_whole(applier->chooser, target, code, applier->patches_by_default);
	if (!is_whole && !rt_chooser_has(applier->chooser, RT_PATTERN_PATCH))
		return NULL;
	RT_CLEANUP(rt_close_fd) int fd = rt_target_open_file(target, code);
	if (fd < 0)
		return is_whole ? rt_error_system(errno, "cannot open %s to patch it", code->path)
				: NULL;
	RT_CLEANUP(rt_image_close_at) struct rt_image *image = NULL;
	rt_error_free(rt_image_open(fd, code->path, &rt_debug_opener_direct, &image));
	const struct rt_patch_subject subject = {fd, code->path, image, &rt_debug_opener_direct,
						 is_whole};
	struct module module = {0};
	RT_TRY(rt_patch_choose(&subject, applier->chooser, &applier->choices, &module.choice));
	const struct rt_patch_offer in_file = rt_area_offer(module.choice, 0);
	module.bias = code->base - in_file.module_start;
	return in_file.size ? RT_VECTOR_PUSH(&out->modules, module) : NULL;
}

static struct rt_error *choose_all(struct rt_applier *applier, const struct rt_target *target,
				   const struct rt_mappings *mappings, struct patching *out)
{
	for (const struct rt_mapping *code = NULL;
	     (code = rt_mappings_next_module(mappings, code));) {
		struct rt_error *err = choose_in(applier, target, code, out);
		if (!err)
			continue;
		if (!target->offers && !rt_chooser_may_patch(applier->chooser))
			return err;
		applier->notice(err);
	}
	return NULL;
}

bool rt_patch_takes_whole(struct rt_chooser *chooser, const struct rt_target *target,
			  const struct rt_mapping *code, bool patches_by_default)
{
	return rt_patch_module_is_asked_for(chooser, code->path,
					    rt_target_has_hooks_in(target, code),
					    target->offers & RT_OFFERS_DOTNET) ||
	       (patches_by_default && !target->offers && rt_target_is_executable(target, code));
}

struct rt_error *rt_applier_plan(struct rt_applier *applier, const struct rt_target *target)
{
	RT_CLEANUP(free_patching) struct patching patching = {0};
	return choose_all(applier, target, &target->mappings, &patching);
}

/* Leaves `*out` alone if the agent has no area for it. */
static struct rt_error *find_area(const struct rt_address_space *space,
				  const struct rt_patch_offer *offer, struct rt_remote_area *out)
{
	RT_CLEANUP(rt_remote_areas_free) rt_remote_areas areas = {0};
	RT_TRY(rt_remote_areas_list(space, &areas));
	RT_VECTOR_EACH (area, &areas) {
		if (area->place.module_start == offer->module_start &&
		    area->place.module_end == offer->module_end && area->place.size == offer->size)
			*out = *area;
	}
	return NULL;
}

/* Frees the table if the module has been unloaded. The agent sees to it if it comes back. */
static bool check(const struct rt_address_space *space, struct rt_remote_area *area)
{
	for (int i = 0; i < CHECK_ATTEMPTS; i++) {
		if (rt_remote_area_take_step(space, area, RT_PATCH_CHECK))
			return true;
		char byte;
		if (!rt_address_space_read(space, area->place.module_start, &byte, 1)) {
			free(RT_TAKE(area->table));
			return true;
		}
	}
	return false;
}

static struct rt_error *fill_area(const struct rt_address_space *space, struct module *module)
{
	const struct rt_mapping *agent = rt_mappings_find(&space->mappings, RT_AGENT_GLOB);
	const struct rt_patch_request request = {
		.bias = module->bias,
		.enter_hook = rt_address_space_symbol(space, agent, "rt_agent_stub_enter").address,
		.leave_hook = rt_address_space_symbol(space, agent, "rt_agent_stub_leave").address,
	};
	struct rt_remote_area *area = &module->area;
	RT_CLEANUP(rt_free) struct rt_stub_area *filled = NULL;
	RT_TRY(rt_area_fill(module->choice, &request, area->place.area, &filled));
	const size_t table_bytes = area->place.size - filled->table;
	area->table = malloc(table_bytes);
	if (!area->table)
		return rt_error_no_memory();
	memcpy(area->table, rt_area_table(filled), table_bytes);
	if (!request.enter_hook || !request.leave_hook || !check(space, area) ||
	    (area->table &&
	     (!rt_address_space_write(space, area->place.area, filled, filled->table) ||
	      !rt_address_space_write(space, area->place.area + filled->table, area->table,
				      table_bytes))))
		return rt_error_new("its code cannot be written");
	return NULL;
}

/* All but the patches themselves, in pauses of one thread or none. */
static struct rt_error *prepare(const struct rt_address_space *space, struct module *module)
{
	const struct rt_patch_offer offer = rt_area_offer(module->choice, module->bias);
	RT_TRY(find_area(space, &offer, &module->area));
	if (!module->area.place.area) {
		struct rt_error *err = rt_inject_call(
			space, "rt_agent_map_stubs",
			(uint64_t[3]){offer.module_start, offer.module_end, offer.size});
		if (err)
			return rt_error_wrap(err, "cannot map stubs within 2 GiB of a module");
		RT_TRY(find_area(space, &offer, &module->area));
	}
	if (!module->area.place.area || module->area.place.is_in_use)
		return NULL;
	RT_TRY(fill_area(space, module));
	if (!module->area.table)
		return NULL;
	return rt_inject_call(space, "rt_agent_use_stubs",
			      (uint64_t[3]){offer.module_start, offer.module_end, offer.size});
}

static uint64_t move(void *context, uint64_t address)
{
	const struct patching *patching = context;
	RT_VECTOR_EACH (module, &patching->modules) {
		const struct rt_remote_area *area = &module->area;
		const struct rt_plan *plan = &module->choice->plan;
		const struct rt_planned_function *function =
			area->table ? rt_plan_find_displacer(plan, address - module->bias) : NULL;
		if (!function ||
		    !rt_remote_area_patch_at(
			    patching->space, area,
			    module->bias + plan->patches.items[function->patches.first].address,
			    RT_PATCH_APPLY))
			continue;
		const struct rt_placement placement =
			rt_area_placement(&area->table->functions[function - plan->functions.items],
					  module->bias, area->place.area);
		return rt_plan_move_in(plan, function, &placement, address);
	}
	return address;
}

static void act(void *context)
{
	struct patching *patching = context;
	RT_VECTOR_EACH (module, &patching->modules) {
		if (module->area.table &&
		    !rt_remote_area_has_module(patching->space, &module->area, RT_PATCH_APPLY))
			free(RT_TAKE(module->area.table));
		if (module->area.table && !patching->has_failed)
			patching->has_failed = !rt_remote_area_take_step(
				patching->space, &module->area, RT_PATCH_APPLY);
	}
	RT_VECTOR_EACH (module, &patching->modules) {
		if (module->area.table && patching->has_failed)
			rt_remote_area_take_step(patching->space, &module->area, RT_PATCH_UNDO);
	}
}

static struct rt_error *patch(struct patching *patching)
{
	RT_VECTOR_EACH (module, &patching->modules)
		RT_TRY(prepare(patching->space, module));
	RT_TRY(rt_halt(patching->space, &(struct rt_halt_job){move, act, patching}));
	return patching->has_failed ? rt_error_new("its code cannot be written") : NULL;
}

struct rt_error *rt_applier_patch(struct rt_applier *applier, const struct rt_target *target,
				  struct rt_address_space *space)
{
	/* Again, for the libraries that it has loaded meanwhile. The agent sees to later ones. */
	RT_TRY(rt_mappings_read(space->pid, &space->mappings));
	RT_CLEANUP(free_patching) struct patching patching = {.space = space};
	RT_TRY(choose_all(applier, target, &space->mappings, &patching));
	struct rt_error *err = patching.modules.count ? patch(&patching) : NULL;
	return err ? rt_error_wrap(err, "it cannot be patched") : NULL;
}
