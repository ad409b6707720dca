#include "agent-native/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "agent-native/dynamic_symbols.h"
#include "agent-native/files.h"
#include "agent-native/gate.h"
#include "agent-native/greeting.h"
#include "agent-native/managed/dotnet.h"
#include "agent-native/peeking.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/settings.h"
#include "agent-native/sites.h"

/* Holds the ELF header, the program headers and the build ID. */
enum {
	COMPARED_BYTES = 1024,
	MOST_LOADED_MODULES = 8192
};

struct module {
	uintptr_t start, end;
	uint64_t name_hash;
	struct rt_file_identity file;
	/* These hold in that ring only: a child of fork defines the module again. */
	uint64_t ring_id;
	struct rt_site_range sites;
	/* The ring of the process that loaded it, and sent its file. */
	uint64_t sender_id;
	/* Kept in case it comes back, as plugins do. */
	bool is_unloaded;
};

static const char *const enter_hooks[] = {"__cyg_profile_func_enter", "__ringtrace_penter", NULL};
static const char *const mcount_hooks[] = {"mcount", "_mcount", "__fentry__", NULL};

static struct module loaded[MOST_LOADED_MODULES];
static size_t loaded_count;

static uint64_t hash_of(const char *name)
{
	uint64_t hash = 0;
	while (*name)
		hash = hash * 0x100000001b3 + (unsigned char)*name++;
	return hash;
}

const char *rt_module_path(const struct dl_find_object *object)
{
	const char *name = object->dlfo_link_map->l_name;
	return *name ? name : (const char *)getauxval(AT_EXECFN) ?: "";
}

/* The loader may give each segment of an executable as an object of its own. */
static const void *start_of(const struct dl_find_object *object)
{
	return *object->dlfo_link_map->l_name
		       ? object->dlfo_map_start
		       : (const void *)(getauxval(AT_PHDR) & -getauxval(AT_PAGESZ));
}

/* Opens `path` if it is the file that is mapped, and has not been replaced since. */
static int open_if_mapped(const char *path, const struct dl_find_object *object)
{
	static char beginning[COMPARED_BYTES];
	int fd = rt_file_open(AT_FDCWD, path);
	if (fd < 0)
		return -1;
	long size = RT_SYSCALL(SYS_pread64, fd, beginning, sizeof(beginning), 0L);
	if (size > 0 && memcmp(beginning, start_of(object), size) == 0)
		return fd;
	RT_SYSCALL(SYS_close, fd);
	return -1;
}

static int open_file(const struct dl_find_object *object, struct rt_file_identity *identity)
{
	int fd = *object->dlfo_link_map->l_name ? -1 : open_if_mapped("/proc/self/exe", object);
	if (fd < 0)
		fd = open_if_mapped(rt_module_path(object), object);
	struct stat status;
	if (fd >= 0 && RT_SYSCALL(SYS_fstat, fd, &status) == 0)
		*identity = rt_file_identity_of(&status);
	return fd;
}

int rt_module_open(const struct dl_find_object *object)
{
	return open_file(object, &(struct rt_file_identity){0});
}

static struct module describe(const struct dl_find_object *object)
{
	return (struct module){
		.start = (uintptr_t)object->dlfo_map_start,
		.end = (uintptr_t)object->dlfo_map_end,
		.name_hash = hash_of(object->dlfo_link_map->l_name),
	};
}

/* Among the loaded; or with `file`, among all. */
static struct module *find(const struct module *wanted, const struct rt_file_identity *file)
{
	for (struct module *module = loaded; module < loaded + loaded_count; module++) {
		if (module->start == wanted->start && module->end == wanted->end &&
		    module->name_hash == wanted->name_hash &&
		    (file ? memcmp(&module->file, file, sizeof(*file)) == 0 : !module->is_unloaded))
			return module;
	}
	return NULL;
}

void rt_modules_unloaded(uintptr_t start, uintptr_t end)
{
	for (struct module *module = loaded; module < loaded + loaded_count; module++) {
		if (module->is_unloaded || module->start >= end || start >= module->end)
			continue;
		module->is_unloaded = true;
		if (module->ring_id == rt_agent.ring_id)
			rt_sites_forget(&module->sites);
	}
}

static void tell_of_limit(void)
{
	static uint64_t told_ring_id;
	if (told_ring_id != rt_agent.ring_id)
		rt_remark(
			RT_REMARK_NOTICE,
			"a process passed the limit on modules, so later modules' functions are "
			"named by address; give hooks to fewer, or raise the limits on memory and "
			"file size (ulimit -v, -f), which lower this one",
			NULL);
	told_ring_id = rt_agent.ring_id;
}

static struct module *add(const struct module *arrived)
{
	size_t at = loaded_count;
	if (at == MOST_LOADED_MODULES) {
		for (at = 0; at < loaded_count && !loaded[at].is_unloaded;)
			at++;
	}
	if (at == MOST_LOADED_MODULES) {
		tell_of_limit();
		return NULL;
	}
	loaded[at] = *arrived;
	loaded_count += at == loaded_count;
	return &loaded[at];
}

/* A library that comes back, unchanged and to the same place, keeps its sites. */
static struct module *admit(const struct dl_find_object *object)
{
	struct module arrived = describe(object);
	arrived.sender_id = rt_agent.ring_id;
	int fd = open_file(object, &arrived.file);
	struct module *module = find(&arrived, &arrived.file);
	if (!module || module->is_unloaded)
		rt_modules_unloaded(arrived.start, arrived.end);
	const bool was_sent =
		module && (module->ring_id == rt_agent.ring_id ||
			   (module->sender_id == rt_agent.ring_id && !module->is_unloaded));
	if (fd >= 0 && !was_sent)
		rt_greeting_send(&(struct rt_greeting){.type = RT_GREETING_MODULE}, fd);
	if (fd >= 0)
		RT_SYSCALL(SYS_close, fd);
	if (!module)
		return add(&arrived);
	if (module->is_unloaded && module->ring_id == rt_agent.ring_id)
		rt_sites_recall(&module->sites);
	module->is_unloaded = false;
	return module;
}

uint16_t rt_module_define(struct rt_ring_module module, const char *path)
{
	if (rt_agent.process->module_count + 1 >= rt_agent.ring.geometry.modules) {
		tell_of_limit();
		return 0;
	}
	module.path = rt_process_add_text(path, NULL);
	rt_agent.ring.modules[++rt_agent.process->module_count] = module;
	return (uint16_t)rt_agent.process->module_count;
}

/* A service's child may be in another recording than its parent: it may be another user by now. */
static void send_again(const struct dl_find_object *object)
{
	int fd = rt_module_open(object);
	if (fd < 0)
		return;
	rt_greeting_send(&(struct rt_greeting){.type = RT_GREETING_MODULE}, fd);
	RT_SYSCALL(SYS_close, fd);
}

static uint16_t number_in_ring(struct module *module, const struct dl_find_object *object)
{
	uint32_t next_site =
		MIN(rt_agent.process->site_count + 1, rt_agent.ring.geometry.sites - 1);
	if (module->ring_id != rt_agent.ring_id) {
		if (!rt_settings.ticket && module->sender_id != rt_agent.ring_id)
			send_again(object);
		const struct rt_ring_module defined = {.file = module->file,
						       .bias = object->dlfo_link_map->l_addr};
		module->sites = (struct rt_site_range){
			.module = rt_module_define(defined, rt_module_path(object)),
			.first = next_site};
		module->ring_id = rt_agent.ring_id;
	}
	module->sites.last = next_site;
	return module->sites.module;
}

/* _dl_find_object takes no lock, so it is safe in a signal handler and in the loader itself. */
uint16_t rt_module_number(uintptr_t address)
{
	struct dl_find_object object;
	if (_dl_find_object((void *)address, &object) != 0)
		return 0;
	struct module wanted = describe(&object);
	struct module *module = find(&wanted, NULL) ?: admit(&object);
	return module ? number_in_ring(module, &object) : 0;
}

void rt_modules_forget(void)
{
	loaded_count = 0;
}

bool rt_module_has_hooks(const struct link_map *module)
{
	return rt_imports(module, enter_hooks);
}

bool rt_module_has_mcount(const struct link_map *module)
{
	return rt_imports(module, mcount_hooks);
}

void rt_module_admit(uintptr_t address)
{
	struct dl_find_object object;
	if (_dl_find_object((void *)address, &object) == 0)
		admit(&object);
}

void rt_module_loaded(uintptr_t address)
{
	struct dl_find_object object;
	if (_dl_find_object((void *)address, &object) != 0)
		return;
	rt_dotnet_look_at(object.dlfo_link_map);
	/* Any other process stops recording at such code: see own_filters.h. */
	if (rt_settings.takes_values && rt_settings.is_attached)
		rt_peeking_examine(start_of(&object), object.dlfo_link_map->l_addr);
	if (rt_module_has_mcount(object.dlfo_link_map))
		rt_agent.ring.header->has_mcount = 1;
	if (!rt_module_has_hooks(object.dlfo_link_map))
		return;
	atomic_store_explicit(&rt_agent.ring.header->has_hooks, 1, memory_order_relaxed);
	admit(&object);
}
