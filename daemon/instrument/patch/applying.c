#include "instrument/patch/applying.h"

#include <elf.h>
#include <errno.h>

#include "instrument/patch/area.h"
#include "instrument/patch/halt.h"
#include "instrument/patch/remote_areas.h"
#include "instrument/ptrace/injection.h"

struct module {
	const struct rt_patch_choice *choice;
	uint64_t bias;
	bool is_library;
	/* It has no table if the module has gone, or the agent has patched it itself. */
	struct rt_remote_area area;
	/* What the area is to hold, up to the table. */
	struct rt_stub_area *stubs;
};

struct patching {
	const struct rt_address_space *space;
	RT_VECTOR(struct module) modules;
	bool has_failed;
};

RT_DEFINE_CLEANUP(struct rt_image, rt_image_close)

static void free_patching(struct patching *patching)
{
	RT_VECTOR_EACH (module, &patching->modules) {
		free(module->area.table);
		free(module->stubs);
	}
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
	struct module module = {.is_library = !rt_target_is_executable(target, code)};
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
	/* At once: stubs stay mapped, and so would leave no room for a narrower choice. */
	if (out->modules.count > RT_MOST_STUB_AREAS)
		return rt_error_new("%zu of its modules are chosen, and the limit on patched "
				    "modules is %d; give --module fewer",
				    out->modules.count, RT_MOST_STUB_AREAS);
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

static struct rt_error *call_for_area(const struct rt_address_space *space, const char *function,
				      const struct rt_patch_offer *offer)
{
	return rt_inject_call(space, function,
			      (uint64_t[3]){offer->module_start, offer->module_end, offer->size});
}

static struct rt_error *make_stubs(const struct rt_address_space *space, struct module *module)
{
	const struct rt_patch_offer offer = rt_area_offer(module->choice, module->bias);
	struct rt_remote_area *area = &module->area;
	RT_TRY(find_area(space, &offer, area));
	if (!area->place.area) {
		struct rt_error *err = call_for_area(space, "rt_agent_map_stubs", &offer);
		if (err && rt_error_code(err) == ENOSPC) {
			rt_error_free(err);
			return rt_error_new("the process is at the limit on patched modules; give "
					    "--module fewer");
		}
		if (err)
			return rt_error_wrap(err, "cannot map stubs within 2 GiB of a module");
		RT_TRY(find_area(space, &offer, area));
	}
	if (!area->place.area || area->place.is_in_use)
		return NULL;
	const struct rt_mapping *agent = rt_mappings_find(&space->mappings, RT_AGENT_GLOB);
	const struct rt_patch_request request = {
		.bias = module->bias,
		.enter_hook = rt_address_space_symbol(space, agent, "rt_agent_stub_enter").address,
		.leave_hook = rt_address_space_symbol(space, agent, "rt_agent_stub_leave").address,
	};
	if (!request.enter_hook || !request.leave_hook)
		return rt_address_space_gone();
	RT_TRY(rt_area_fill(module->choice, &request, area->place.area, &module->stubs));
	const size_t table_bytes = area->place.size - module->stubs->table;
	area->table = malloc(table_bytes);
	if (!area->table)
		return rt_error_no_memory();
	memcpy(area->table, rt_area_table(module->stubs), table_bytes);
	return NULL;
}

static bool write_stubs(const struct rt_address_space *space, const struct module *module)
{
	const struct rt_remote_area *area = &module->area;
	const size_t table_at = module->stubs->table;
	return rt_remote_area_take_step(space, area, RT_PATCH_CHECK) &&
	       rt_address_space_write(space, area->place.area, module->stubs, table_at) &&
	       rt_address_space_write(space, area->place.area + table_at, area->table,
				      area->place.size - table_at);
}

/* The agent sees to one that comes back. */
static bool is_unloaded(const struct rt_address_space *space, const struct rt_remote_area *area)
{
	char magic[SELFMAG];
	return !rt_remote_area_is_listed(space, area) ||
	       !rt_address_space_read(space, area->place.module_start, magic, SELFMAG) ||
	       memcmp(magic, ELFMAG, SELFMAG) != 0;
}

/* Only in a halt: a running thread could unload one, and we would write over what took its place.
 */
static void write_libraries_stubs(void *context)
{
	struct patching *patching = context;
	RT_VECTOR_EACH (module, &patching->modules) {
		if (!module->is_library || !module->area.table)
			continue;
		if (is_unloaded(patching->space, &module->area))
			free(RT_TAKE(module->area.table));
		else
			patching->has_failed |= !write_stubs(patching->space, module);
	}
}

static struct rt_error *unwritable_if(bool has_failed)
{
	return has_failed ? rt_error_new("its code cannot be written") : NULL;
}

/* All but the patches themselves. */
static struct rt_error *prepare(struct patching *patching)
{
	const struct rt_address_space *space = patching->space;
	bool has_library = false;
	RT_VECTOR_EACH (module, &patching->modules) {
		RT_TRY(make_stubs(space, module));
		has_library |= module->area.table && module->is_library;
		if (module->area.table && !module->is_library)
			RT_TRY(unwritable_if(!write_stubs(space, module)));
	}
	if (has_library)
		RT_TRY(rt_halt(space,
			       &(struct rt_halt_job){NULL, write_libraries_stubs, patching}));
	RT_TRY(unwritable_if(patching->has_failed));
	RT_VECTOR_EACH (module, &patching->modules) {
		const struct rt_patch_offer offer = rt_area_offer(module->choice, module->bias);
		if (module->area.table)
			RT_TRY(call_for_area(space, "rt_agent_use_stubs", &offer));
	}
	return NULL;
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
		    (!rt_remote_area_is_listed(patching->space, &module->area) ||
		     !rt_remote_area_has_module(patching->space, &module->area, RT_PATCH_APPLY)))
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
	RT_TRY(prepare(patching));
	RT_TRY(rt_halt(patching->space, &(struct rt_halt_job){move, act, patching}));
	return unwritable_if(patching->has_failed);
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
