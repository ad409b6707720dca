#include "agent-native/rebinding.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent-native/dynamic_symbols.h"
#include "agent-native/gate.h"
#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/state.h"
#include "agent-native/watch/watch_catch.h"

static struct binding {
	const char *name;
	/* A weak import that nobody else defines. The C or C++ library has all the others. */
	bool is_ours_alone;
	/* It is never put back. */
	bool is_kept;
	void *ours, *theirs;
	/* What the loader would put in an entry that it has yet to fill. */
	void *resolved;
} bindings[] = {
	{.name = "__cyg_profile_func_enter"},
	{.name = "__cyg_profile_func_exit"},
#ifdef __x86_64__
	/* See link/ringtrace-hooks.h. */
	{.name = "__ringtrace_penter", .is_ours_alone = true, .is_kept = true},
	{.name = "__ringtrace_pexit", .is_ours_alone = true, .is_kept = true},
	{.name = "__ringtrace_switch", .is_ours_alone = true},
	{.name = "_dl_find_object"},
#endif
	{.name = RT_BEGIN_CATCH},
	{.name = "_Exit"},
	{.name = "_Fork"},
	{.name = "__longjmp_chk"},
	{.name = "_exit"},
	{.name = "_longjmp"},
	{.name = "clone"},
	{.name = "execl"},
	{.name = "execle"},
	{.name = "execlp"},
	{.name = "execv"},
	{.name = "execve"},
	{.name = "execveat"},
	{.name = "execvp"},
	{.name = "execvpe"},
	{.name = "fexecve"},
	{.name = "longjmp"},
	/* The addresses of the ring stay reserved. */
	{.name = "mlockall", .is_kept = true},
	{.name = "prctl"},
	{.name = "pthread_setname_np"},
	{.name = "setcontext"},
	{.name = "sigaltstack"},
	{.name = "siglongjmp"},
	{.name = "swapcontext"},
	{.name = "syscall"},
	{.name = "vfork"},
};

static struct binding *const bindings_end = bindings + sizeof(bindings) / sizeof(*bindings);

static _Atomic bool leads_to_agent;

/* RTLD_GLOBAL lets the modules that come later find our __gmon_start__. */
static void look_up_bindings(void)
{
	Dl_info agent;
	void *handle = dladdr(bindings, &agent)
			       ? dlopen(agent.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)
			       : NULL;
	/* Not RTLD_DEFAULT, which from here would look in the agent first. */
	void *program = dlopen(NULL, RTLD_NOW);
	if (!handle || !program)
		return;
	for (struct binding *binding = bindings; binding < bindings_end; binding++) {
		bool is_catch = strcmp(binding->name, RT_BEGIN_CATCH) == 0;
		binding->ours = dlsym(handle, binding->name);
		if (!binding->is_ours_alone) {
			binding->theirs = is_catch ? NULL : dlsym(RTLD_NEXT, binding->name);
			binding->resolved = dlsym(program, binding->name);
		}
		/* The C++ runtime is no dependency of ours, so RTLD_NEXT does not reach it. */
		if (is_catch && binding->resolved != binding->ours) {
			binding->theirs = binding->resolved;
			rt_catch_set_global_runtime(binding->theirs);
		}
	}
}

/* An entry that leads to someone else's replacement is left as it is. */
static void *wanted_value(const struct binding *binding, void *value, bool may_be_lazy)
{
	bool is_preloaded = binding->resolved == binding->ours;
	if (is_preloaded)
		return value;
	if (!leads_to_agent && !binding->is_kept)
		return value == binding->ours ? binding->theirs : value;
	bool is_theirs =
		value == binding->theirs || (may_be_lazy && binding->resolved == binding->theirs);
	return is_theirs ? binding->ours : value;
}

/* The pages that the loader made read-only after it had filled them. */
struct sealed_pages {
	uintptr_t start, end;
	bool is_open;
};

static struct sealed_pages sealed_pages_of(const struct dl_phdr_info *module)
{
	uintptr_t page_mask = -getauxval(AT_PAGESZ);
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_RELRO)
			return (struct sealed_pages){.start = start & page_mask,
						     .end = (start + segment->p_memsz) & page_mask};
	}
	return (struct sealed_pages){0};
}

static bool protect(const struct sealed_pages *pages, int protection)
{
	return RT_SYSCALL(SYS_mprotect, pages->start, pages->end - pages->start, protection) == 0;
}

static void rebind_entry(void *context, const struct rt_imported *import)
{
	const char *name = import->name;
	void *_Atomic *entry = import->entry;
	struct sealed_pages *pages = context;
	for (struct binding *binding = bindings; binding < bindings_end; binding++) {
		if (name[0] != binding->name[0] || name[1] != binding->name[1] ||
		    strcmp(name, binding->name) != 0)
			continue;
		void *value = *entry, *wanted = wanted_value(binding, value, import->may_be_lazy);
		if (wanted == value)
			return;
		bool is_sealed = (uintptr_t)entry >= pages->start && (uintptr_t)entry < pages->end;
		if (is_sealed && !pages->is_open)
			pages->is_open = protect(pages, PROT_READ | PROT_WRITE);
		if (!is_sealed || pages->is_open)
			*entry = wanted;
	}
}

uintptr_t rt_address_within(const struct dl_phdr_info *module)
{
	for (int i = 0; i < module->dlpi_phnum; i++) {
		if (module->dlpi_phdr[i].p_type == PT_LOAD && module->dlpi_phdr[i].p_flags & PF_X)
			return module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
	}
	return 0;
}

/* NULL also while the loader is still relocating it: its start-up code will bring it here again. */
static const struct link_map *module_at(uintptr_t address)
{
	struct dl_find_object object;
	return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

/* No module is unloaded during dl_iterate_phdr. */
static int rebind(struct dl_phdr_info *info, size_t size, void *only)
{
	(void)size;
	const struct link_map *module = module_at(rt_address_within(info));
	if (!module || (only && module != only))
		return 0;
	struct sealed_pages pages = sealed_pages_of(info);
	rt_process_lock();
	rt_visit_imports(module, rebind_entry, &pages);
	if (pages.is_open)
		protect(&pages, PROT_READ);
	rt_process_unlock();
	return 0;
}

static void rebind_new_module(uintptr_t address)
{
	const struct link_map *module = module_at(address);
	/* Between recordings, the loader itself binds only these to us. */
	static const char *const ours_alone[] = {"__ringtrace_penter", NULL};
	if (!module || rt_agent.is_confined || rt_local.activity != RT_IN_PROGRAM ||
	    !(leads_to_agent || rt_imports(module, ours_alone)))
		return;
	struct rt_section section;
	rt_section_enter(&section);
	dl_iterate_phdr(rebind, (void *)module);
	rt_section_leave(&section);
}

void rt_rebind_all(bool to_agent)
{
	if (!rt_agent.rebind_module)
		look_up_bindings();
	leads_to_agent = to_agent;
	rt_agent.rebind_module = rebind_new_module;
	dl_iterate_phdr(rebind, NULL);
}
