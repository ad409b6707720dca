#include "agent-native/watch/watch_catch.h"

#include <dlfcn.h>
#include <link.h>

#include "agent-native/dynamic_symbols.h"
#include "agent-native/writer.h"

typedef void *begin_catch(void *exception);
RT_EXPORT begin_catch __cxa_begin_catch;

struct search {
	const struct link_map *catcher;
	/* The first that is not ours, and the one that the catcher was linked with. */
	begin_catch *any, *own;
};

static int consider_module(struct dl_phdr_info *module, size_t size, void *context)
{
	(void)size;
	struct search *search = context;
	struct dl_find_object object;
	if (_dl_find_object((void *)module->dlpi_phdr, &object) != 0)
		return 0;
	const struct link_map *map = object.dlfo_link_map;
	begin_catch *found = (begin_catch *)rt_exported(map, RT_BEGIN_CATCH);
	if (!found || found == __cxa_begin_catch)
		return 0;
	search->any = search->any ?: found;
	if (search->catcher && (map == search->catcher || rt_needs(search->catcher, map)))
		search->own = found;
	return search->own != NULL;
}

/* A runtime that came with the program is global, and stays. Only a preloaded agent can tell. */
static begin_catch *global_runtime;

__attribute__((constructor)) static void find_global_runtime(void)
{
	struct search search = {0};
	if (rt_phase() == RT_RECORDING)
		dl_iterate_phdr(consider_module, &search);
	global_runtime = search.any;
}

void rt_catch_set_global_runtime(void *function)
{
	global_runtime = (begin_catch *)function;
}

/* dlsym would miss one that a plugin brought, and would wait for any dlopen that is under way. */
static begin_catch *runtime_of(void *catcher)
{
	/* A module keeps its runtime loaded, and no other can take its place without a load. */
	static __attribute__((tls_model("initial-exec"))) _Thread_local struct {
		const struct link_map *catcher;
		begin_catch *runtime;
		uint32_t loads;
	} last;
	uint32_t loads = rt_agent.loads;
	struct dl_find_object object;
	struct search search = {
		.catcher = _dl_find_object(catcher, &object) == 0 ? object.dlfo_link_map : NULL};
	if (last.runtime && last.catcher == search.catcher && last.loads == loads)
		return last.runtime;
	dl_iterate_phdr(consider_module, &search);
	last = (__typeof__(last)){search.catcher, search.own, loads};
	return search.own ?: search.any;
}

void *__cxa_begin_catch(void *exception)
{
	rt_record_note(RT_NOTE_CATCH, rt_position((uintptr_t)__builtin_dwarf_cfa()));
	return (global_runtime ?: runtime_of(__builtin_return_address(0)))(exception);
}
