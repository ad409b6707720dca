#include "instrument/target.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/kernel_file.h"
#include "instrument/dotnet/dotnet.h"
#include "proto/handshake.h"
#include "symbols/elf_file.h"

/* Beside the rt_offer bits. */
enum {
	DEFINES_HOOKS = 1 << 8,
	WAS_READ = 1 << 9
};

static const struct {
	const char *name;
	bool is_defined;
	unsigned means;
} telling_symbols[] = {
	{"__cyg_profile_func_enter", false, RT_OFFERS_CYG},
	{"__ringtrace_penter", false, RT_OFFERS_PENTER},
	{"__cyg_profile_func_enter", true, DEFINES_HOOKS},
	{"coreclr_initialize", true, RT_OFFERS_DOTNET},
	{"DotNetRuntimeInfo", true, RT_OFFERS_DOTNET},
};

bool rt_target_has_hooks_in(const struct rt_target *target, const struct rt_mapping *module)
{
	RT_VECTOR_EACH (hooked, &target->hooked) {
		if ((*hooked)->base == module->base)
			return true;
	}
	return false;
}

bool rt_target_is_executable(const struct rt_target *target, const struct rt_mapping *mapping)
{
	char name[32], executable[PATH_MAX] = "";
	snprintf(name, sizeof(name), "/proc/%d/exe", target->pid);
	size_t length = strlen(mapping->path);
	return readlink(name, executable, sizeof(executable) - 1) > 0 &&
	       strncmp(executable, mapping->path, length) == 0 &&
	       (!executable[length] || strcmp(executable + length, " (deleted)") == 0);
}

int rt_target_open_file(const struct rt_target *target, const struct rt_mapping *mapping)
{
	const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
	char name[PATH_MAX + 8];
	/* Only root may; the file may have been deleted. */
	snprintf(name, sizeof(name), "map_files/%" PRIxPTR "-%" PRIxPTR, mapping->start,
		 mapping->end);
	int fd = rt_proc_open(target->pid, name, flags);
	if (fd >= 0)
		return fd;
	if (rt_target_is_executable(target, mapping))
		return rt_proc_open(target->pid, "exe", flags);
	snprintf(name, sizeof(name), "root%s", mapping->path);
	return rt_proc_open(target->pid, name, flags);
}

static unsigned read_symbols(int fd)
{
	RT_CLEANUP(rt_elf_file_close) struct rt_elf_file file = {0};
	rt_error_free(rt_elf_file_open(fd, &file));
	GElf_Shdr header;
	Elf_Scn *section = rt_elf_file_section_of_type(&file, SHT_DYNSYM, &header);
	Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
	unsigned found = WAS_READ;
	GElf_Sym symbol;
	for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(file.elf, header.sh_link, symbol.st_name);
		for (size_t s = 0; name && s < RT_COUNT(telling_symbols); s++) {
			if (telling_symbols[s].is_defined == (symbol.st_shndx != SHN_UNDEF) &&
			    strcmp(name, telling_symbols[s].name) == 0)
				found |= telling_symbols[s].means;
		}
	}
	return found;
}

static bool is_named(const struct rt_mapping *mapping, const char *glob)
{
	return fnmatch(glob, basename(mapping->path), 0) == 0;
}

static struct rt_error *look_at_module(struct rt_target *target, const struct rt_mapping *code,
				       struct rt_map *known_files)
{
	if (is_named(code, RT_LIBC_GLOB) || is_named(code, RT_AGENT_GLOB) ||
	    is_named(code, "*.dll") || is_named(code, "memfd:doublemapper"))
		return NULL;
	RT_CLEANUP(rt_close_fd) int fd = rt_target_open_file(target, code);
	struct stat file;
	if (fd < 0 || fstat(fd, &file) < 0 || !S_ISREG(file.st_mode))
		return NULL;
	uint64_t *found = rt_map_at(known_files, rt_file_key(&file));
	if (!found)
		return rt_error_no_memory();
	*found = *found ?: read_symbols(fd);
	target->offers |= *found & (RT_OFFERS_HOOKS | RT_OFFERS_DOTNET);
	target->dotnet_runtime = *found & RT_OFFERS_DOTNET ? code : target->dotnet_runtime;
	target->rival = *found & DEFINES_HOOKS ? code : target->rival;
	return *found & RT_OFFERS_HOOKS ? RT_VECTOR_PUSH(&target->hooked, code) : NULL;
}

static struct rt_error *explain_denial(struct rt_error *cause, const struct rt_target *target)
{
	int code = rt_error_code(cause);
	if (code != EACCES && code != EPERM)
		return cause;
	rt_error_free(cause);
	struct rt_proc_status own;
	RT_TRY(rt_proc_status(getpid(), &own));
	bool is_privileged = own.capabilities >> CAP_SYS_PTRACE & 1;
	if (!is_privileged && target->status.uid != own.uid)
		return rt_error_coded(EPERM, "it belongs to another user; run ringtrace as root");

	char yama[4];
	rt_read_kernel_file(yama, sizeof(yama), "/proc/sys/kernel/yama/ptrace_scope");
	const int scope = *yama ?: '0';
	if (scope == '3')
		return rt_error_coded(EPERM, "kernel.yama.ptrace_scope is 3, which forbids all "
					     "attaching until a reboot; use `ringtrace record`");
	if (scope != '0' && !is_privileged)
		return rt_error_coded(
			EPERM,
			"kernel.yama.ptrace_scope is %c; run ringtrace as root, or set that to 0",
			scope);
	return rt_error_coded(EPERM,
			      "permission is denied: it has changed its user, has more rights than "
			      "we have, or a security module protects it; run ringtrace as root");
}

struct rt_error *rt_target_open_memory(const struct rt_target *target, struct rt_address_space *out)
{
	struct rt_error *err = rt_address_space_open(target->pid, out);
	return err ? explain_denial(err, target) : NULL;
}

struct rt_error *rt_target_read(pid_t pid, struct rt_map *known_files, struct rt_target *out)
{
	out->pid = pid;
	struct rt_error *err =
		rt_proc_status(pid, &out->status) ?: rt_mappings_read(pid, &out->mappings);
	if (err && rt_error_code(err) == ESRCH) {
		rt_error_free(err);
		return rt_error_coded(ESRCH, "there is no such process; `ringtrace ps` lists those "
					     "that can be attached to");
	}
	if (err)
		return explain_denial(err, out);
	for (const struct rt_mapping *code = NULL;
	     (code = rt_mappings_next_module(&out->mappings, code));)
		RT_TRY(look_at_module(out, code, known_files));
	if (out->offers & RT_OFFERS_DOTNET)
		out->dotnet_obstacle = rt_dotnet_obstacle(pid);
	return NULL;
}

void rt_target_free(struct rt_target *target)
{
	rt_mappings_free(&target->mappings);
	rt_vector_free(&target->hooked);
}

void rt_targets_free(rt_targets *targets)
{
	RT_VECTOR_EACH (target, targets)
		rt_target_free(target);
	rt_vector_free(targets);
}

static struct rt_error *obstacle_in_program(const struct rt_target *target)
{
	const struct rt_mappings *mappings = &target->mappings;
	if (target->status.group != target->pid)
		return rt_error_new("that is a thread of process %d; give that number",
				    target->status.group);
	if (!mappings->list.count)
		return rt_error_new(
			"it has ended, its first thread has, or it is a part of the kernel");
	if (rt_mappings_find(mappings, "ld-musl-*") || rt_mappings_find(mappings, "libc.so"))
		return rt_error_new("it uses musl, and the agent needs glibc");
	if (!rt_mappings_find(mappings, RT_LOADER_GLOB))
		return rt_error_new("it is a static program, which cannot load the agent; link it "
				    "with $(ringtrace cflags --libs), and use `ringtrace record`");
	if (!rt_mappings_find(mappings, RT_LIBC_GLOB))
		return rt_error_new("it has not loaded glibc; if it is still starting, try again");
	if (target->rival)
		return rt_error_new("another profiler, '%s', has its hooks; start it without that",
				    target->rival->path);
	if (target->dotnet_obstacle && !(target->offers & RT_OFFERS_HOOKS))
		return rt_error_new("%s", target->dotnet_obstacle);
	return NULL;
}

static struct rt_error *obstacle_in_state(const struct rt_proc_status *status, bool needs_ptrace)
{
	if (status->tracer && needs_ptrace)
		return rt_error_new(
			"a debugger or tracer, process %d, is attached to it; end that first",
			status->tracer);
	if (status->state == 'T')
		return rt_error_new("it is stopped; continue it first (kill -CONT)");
	if (rt_proc_is_frozen(status->group))
		return rt_error_new(
			"it is frozen; let it go on first (systemctl thaw, docker unpause)");
	if (status->locked_kb > status->size_kb / 2)
		return rt_error_new("it has locked its memory (mlockall), and would have to hold "
				    "the whole of a ring; use `ringtrace record`");
	if (status->has_shadow_stack && needs_ptrace)
		return rt_error_new("it has a shadow stack, which forbids the call that loads the "
				    "agent; use `ringtrace record`");
	return NULL;
}

static bool is_being_recorded(const struct rt_target *target, const struct rt_address_space *space)
{
	const struct rt_mapping *ring =
		rt_mappings_find(&target->mappings, "memfd:" RT_RING_NAME "*");
	struct rt_ring_header header;
	return ring && rt_address_space_read(space, ring->start, &header, sizeof(header)) &&
	       header.collector && !header.stop && !(header.collector & RT_COLLECTOR_GONE);
}

struct rt_error *rt_target_obstacle(const struct rt_target *target)
{
	RT_TRY(obstacle_in_program(target));
	bool needs_ptrace = !rt_target_admits_profiler(target);
	RT_CLEANUP(rt_address_space_close) struct rt_address_space space = {.memory = -1};
	struct rt_error *err = rt_target_open_memory(target, &space);
	if (err && needs_ptrace)
		return err;
	rt_error_free(err);
	if (is_being_recorded(target, &space))
		return rt_error_coded(EBUSY, "another ringtrace is recording it; end that first");
	if (needs_ptrace &&
	    !rt_address_space_symbol(&space, rt_mappings_find(&space.mappings, RT_LIBC_GLOB),
				     "_dl_find_object")
		     .address)
		return rt_error_new("the agent needs a 64-bit program with glibc 2.35 or later; if "
				    "it is only just starting, try again");
	return obstacle_in_state(&target->status, needs_ptrace);
}
