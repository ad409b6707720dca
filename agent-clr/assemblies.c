#include "agent-clr/assemblies.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent-clr/runtime.h"
#include "agent-clr/views.h"

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static void *by_id;
static struct rt_assembly *first, **end = &first;

static void start_with_program_folder(struct rt_text *path)
{
	ssize_t length = readlink("/proc/self/exe", path->bytes, sizeof(path->bytes) - 1);
	rt_text_cut(path, length > 0 ? length : 0);
	rt_text_cut(path, basename(path->bytes) - path->bytes);
}

/* The runtime loads its core library, and then the program. */
static bool is_entry_next(void)
{
	rt_assemblies_lock();
	bool is_next = first && !first->next;
	rt_assemblies_unlock();
	return is_next;
}

/* The runtime names no file for an assembly from a bundle, nor for one from memory. */
static bool may_be_bundled(void)
{
	rt_assemblies_lock();
	bool may_be = !first || !first->next || !(first->next->flags & RT_MODULE_ON_DISK);
	rt_assemblies_unlock();
	return may_be;
}

struct rt_assembly *rt_assembly_new(rt_module_id id)
{
	char16_t wide[PATH_MAX] = {0};
	uint32_t length, flags;
	const uint8_t *base;
	if (RT_CALL(rt_runtime, GetModuleInfo2, id, &base, PATH_MAX, &length, wide, NULL, &flags) <
	    0)
		return NULL;
	struct rt_text path;
	rt_text_cut(&path, 0);
	if (wide[0] != u'/' && may_be_bundled())
		start_with_program_folder(&path);
	rt_text_add_utf16(&path, wide);

	/* The path is kept behind the struct. */
	struct rt_assembly *assembly = calloc(1, sizeof(*assembly) + path.length + 1);
	if (!assembly)
		return NULL;
	assembly->id = id;
	assembly->path = memcpy(assembly + 1, path.bytes, path.length + 1);
	assembly->flags = flags;
	assembly->is_entry = is_entry_next();
	if (*path.bytes != '/' && flags & RT_MODULE_FLAT_LAYOUT)
		assembly->image = base;
	if (flags & RT_MODULE_READY_TO_RUN && !(flags & RT_MODULE_FLAT_LAYOUT))
		assembly->precompiled_image = base;
	assembly->is_core_library = strcmp(basename(path.bytes), "System.Private.CoreLib.dll") == 0;
	return assembly;
}

struct rt_import *rt_assembly_metadata(struct rt_assembly *assembly)
{
	if (!assembly->import) {
		struct rt_import *import = rt_view_open(assembly, RT_VIEW_IMPORT);
		struct rt_import *none = NULL;
		if (!atomic_compare_exchange_strong(&assembly->import, &none, import))
			rt_release(import);
	}
	return assembly->import;
}

bool rt_assembly_open(struct rt_assembly *assembly)
{
	struct rt_import *import = rt_assembly_metadata(assembly);
	if (!import)
		return false;
	uint32_t count = rt_metadata_count_methods(import);
	assembly->verdicts = calloc(count + 1, sizeof(*assembly->verdicts));
	if (assembly->verdicts)
		assembly->method_count = count;
	return assembly->verdicts;
}

static void keep_token(void *token)
{
	(void)token;
}

void rt_assembly_close(struct rt_assembly *assembly)
{
	tdestroy(assembly->inliners, keep_token);
	free(assembly->verdicts);
	assembly->inliners = NULL;
	assembly->verdicts = NULL;
	assembly->method_count = 0;
}

void rt_assembly_free(struct rt_assembly *assembly)
{
	rt_assembly_close(assembly);
	rt_release(assembly->import);
	rt_lambdas_free(&assembly->lambdas);
	free(assembly);
}

void rt_assemblies_lock(void)
{
	pthread_mutex_lock(&lock);
}

void rt_assemblies_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* An assembly starts with its id, so either serves as a key. */
static int compare_ids(const void *left, const void *right)
{
	rt_module_id a = *(const rt_module_id *)left, b = *(const rt_module_id *)right;
	return (a > b) - (a < b);
}

void rt_assemblies_add(struct rt_assembly *assembly)
{
	rt_assemblies_lock();
	tsearch(assembly, &by_id, compare_ids);
	*end = assembly;
	end = &assembly->next;
	rt_assemblies_unlock();
}

struct rt_assembly *rt_assemblies_remove(rt_module_id id)
{
	rt_assemblies_lock();
	tdelete(&id, &by_id, compare_ids);
	struct rt_assembly **link = &first;
	while (*link && (*link)->id != id)
		link = &(*link)->next;
	struct rt_assembly *assembly = *link;
	if (assembly)
		*link = assembly->next;
	if (!*link)
		end = link;
	rt_assemblies_unlock();
	return assembly;
}

struct rt_assembly *rt_assemblies_find(rt_module_id id)
{
	rt_assemblies_lock();
	struct rt_assembly **found = tfind(&id, &by_id, compare_ids);
	struct rt_assembly *assembly = found ? *found : NULL;
	rt_assemblies_unlock();
	return assembly;
}

struct rt_assembly *rt_assemblies_first(void)
{
	return first;
}
