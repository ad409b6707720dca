#include "agent-clr/views.h"

#include <dlfcn.h>

#include "agent-clr/image.h"
#include "agent-clr/runtime.h"

enum {
	OPEN_TO_READ = 0,
	OPEN_TO_WRITE = 1,
	OPEN_ONLY_TO_READ = 0x10,
};

/* clang-format off */
static const struct view {
	uint32_t flags;
	struct rt_guid iid;
} views[] = {
	[RT_VIEW_IMPORT] = {OPEN_TO_READ,
		{0xfce5efa0, 0x8bba, 0x4f8e, {0xa0, 0x36, 0x8f, 0x20, 0x22, 0xb0, 0x84, 0x66}}},
	[RT_VIEW_EMIT] = {OPEN_TO_WRITE,
		{0xba3fee4c, 0xecb9, 0x4e41, {0x83, 0xb7, 0x18, 0x3f, 0xa4, 0x1c, 0xd8, 0x59}}},
	[RT_VIEW_ASSEMBLY_IMPORT] = {OPEN_TO_READ,
		{0xee62470b, 0xe94b, 0x424e, {0x9b, 0x7c, 0x2f, 0x00, 0xc9, 0x24, 0x9f, 0x93}}},
	[RT_VIEW_ASSEMBLY_EMIT] = {OPEN_TO_WRITE,
		{0x211ef15b, 0x5317, 0x4438, {0xb1, 0x96, 0xde, 0xc8, 0x7b, 0x88, 0x76, 0x93}}},
};
/* clang-format on */

/* NULL in a single-file program on .NET 10, which does not export it. */
static struct rt_dispenser *dispenser;

static void find_dispenser(void)
{
	static const struct rt_guid class_id = {
		0xe5cb7a31, 0x7512, 0x11d2, {0x89, 0xce, 0x00, 0x80, 0xc7, 0x92, 0xe5, 0xd8}};
	static const struct rt_guid iid = {
		0x809c652e, 0x7396, 0x11d2, {0x97, 0x71, 0x00, 0xa0, 0xc9, 0xb4, 0xd5, 0x0c}};
	void *runtime;
	if (!dladdr1(rt_runtime->slots, &(Dl_info){0}, &runtime, RTLD_DL_LINKMAP))
		return;
	rt_hresult (*get)(const struct rt_guid *, const struct rt_guid *, struct rt_dispenser **) =
		dlsym(runtime, "MetaDataGetDispenser");
	if (get)
		get(&class_id, &iid, &dispenser);
}

/*
 * Once the runtime has handed out its own metadata it reads that more slowly, for good. Precompiled
 * assemblies are the large ones, and cannot be edited as they run, so their image says the same.
 */
static void *open_image(const struct rt_assembly *assembly, const struct view *view)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (view->flags != OPEN_TO_READ || !assembly->precompiled_image)
		return NULL;
	pthread_once(&once, find_dispenser);
	uint32_t size;
	const uint8_t *metadata = rt_image_metadata(assembly->precompiled_image, &size);
	void *opened;
	return dispenser && RT_CALL(dispenser, OpenScopeOnMemory, metadata, size, OPEN_ONLY_TO_READ,
				    &view->iid, &opened) == RT_S_OK
		       ? opened
		       : NULL;
}

struct opening {
	rt_module_id module;
	const struct view *view;
	rt_hresult result;
	void *opened;
};

static void *ask_runtime(void *argument)
{
	struct opening *opening = argument;
	opening->result = RT_CALL(rt_runtime, GetModuleMetaData, opening->module,
				  opening->view->flags, &opening->view->iid, &opening->opened);
	return NULL;
}

void *rt_view_open(const struct rt_assembly *assembly, enum rt_metadata_view view)
{
	struct opening opening = {assembly->id, &views[view],
				  .opened = open_image(assembly, &views[view])};
	if (!opening.opened)
		ask_runtime(&opening);
	/* Outside a callback, the runtime answers only a thread that it does not know. */
	pthread_t thread;
	if (opening.result == RT_E_UNSUPPORTED_CALL_SEQUENCE &&
	    rt_runtime_start_thread(&thread, ask_runtime, &opening))
		pthread_join(thread, NULL);
	return opening.result == RT_S_OK ? opening.opened : NULL;
}
