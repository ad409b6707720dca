#include "agent-native/managed/managed.h"

#include <fcntl.h>
#include <limits.h>

#include "agent-native/blocks.h"
#include "agent-native/callers.h"
#include "agent-native/files.h"
#include "agent-native/gate.h"
#include "agent-native/greeting.h"
#include "agent-native/managed/journal.h"
#include "agent-native/managed/managed_sites.h"
#include "agent-native/modules.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/section.h"
#include "agent-native/threads.h"
#include "agent-native/writer.h"

bool rt_managed_begin(void)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return false;
	rt_agent.ring.header->dotnet = RT_DOTNET_PROFILED;
	rt_end_defining(&section);
	return true;
}

uint32_t rt_managed_recording(void)
{
	return atomic_load_explicit(&rt_agent.first_method, memory_order_relaxed);
}

static void send_and_close(int fd, struct rt_file_identity *identity)
{
	struct stat status;
	if (RT_SYSCALL(SYS_fstat, fd, &status) == 0 &&
	    rt_greeting_send(&(struct rt_greeting){.type = RT_GREETING_MODULE}, fd))
		*identity = rt_file_identity_of(&status);
	RT_SYSCALL(SYS_close, fd);
}

static bool send_file(const char *path, struct rt_file_identity *identity)
{
	int fd = rt_file_open(AT_FDCWD, path);
	if (fd >= 0)
		send_and_close(fd, identity);
	return fd >= 0;
}

static void send_image(const uint8_t *image, size_t size, struct rt_file_identity *identity)
{
	int fd = rt_file_make("assembly", size);
	if (fd < 0)
		return;
	/* The collector reports a copy that is cut short. */
	RT_SYSCALL(SYS_write, fd, image, size);
	send_and_close(fd, identity);
}

static void send_pdb_beside(const char *path, struct rt_file_identity *identity)
{
	char pdb[PATH_MAX];
	const char *dot = strrchr(path, '.');
	if (!dot || dot - path + sizeof(".pdb") > sizeof(pdb))
		return;
	memcpy(mempcpy(pdb, path, dot - path), ".pdb", sizeof(".pdb"));
	send_file(pdb, identity);
}

uint32_t rt_managed_define_module(const struct rt_managed_module *assembly)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return 0;
	const char *path = assembly->path;
	struct rt_ring_module module = {.is_applications = assembly->is_applications};
	memcpy(module.mvid, assembly->mvid, sizeof(module.mvid));
	if (*path == '/') {
		if (!send_file(path, &module.file))
			send_file("/proc/self/exe", &module.file);
		send_pdb_beside(path, &module.pdb);
	} else if (assembly->image &&
		   rt_agent.process->module_count + 1 < rt_agent.ring.geometry.modules) {
		send_image(assembly->image, assembly->image_size, &module.file);
	}
	uint32_t number = rt_module_define(module, path);
	rt_end_defining(&section);
	return number;
}

/* Sites in a row, whose kinds count up from that of `first`. */
static uint32_t define_sites(uint32_t count, struct rt_ring_site first, const char *name,
			     const char *signature)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return RT_SITE_OVER_LIMIT;
	first.names = rt_process_add_text(name, signature);
	uint32_t number = first.names.size ? rt_sites_take(count) : RT_SITE_OVER_LIMIT;
	for (uint32_t i = 0; number != RT_SITE_OVER_LIMIT && i < count; i++, first.kind++)
		rt_agent.ring.sites[number + i] = first;
	rt_end_defining(&section);
	return number;
}

uint32_t rt_managed_define_method(uint32_t module, uint32_t token, const char *name,
				  const char *signature)
{
	const struct rt_ring_site site = {
		.kind = RT_SITE_CLR_ENTER,
		.function = token,
		.function_module = (uint16_t)module,
	};
	uint32_t recording = rt_managed_recording();
	return recording + define_sites(2, site, name, signature);
}

uint32_t rt_managed_define_exception(const char *name)
{
	return define_sites(1, (struct rt_ring_site){.kind = RT_SITE_EXCEPTION}, name, NULL);
}

void rt_managed_remark(enum rt_remark_kind kind, const char *subject, const char *detail)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return;
	rt_remark(kind, subject, detail);
	rt_end_defining(&section);
}

/* Not after a gap, when some of the frames may have probes, and so get a leave. */
bool rt_managed_lacks_callers(void)
{
	const struct rt_thread *own = rt_local.own;
	return rt_phase() == RT_RECORDING && rt_settings.is_attached &&
	       (!own || !own->slot || own->callers == RT_CALLERS_UNTOLD);
}

void rt_managed_give_callers(const struct rt_managed_frame *frames, size_t count)
{
	struct rt_section section;
	rt_section_enter(&section);
	struct rt_thread *thread =
		rt_managed_lacks_callers() && rt_process_start() ? rt_thread_current() : NULL;
	if (thread)
		rt_callers_tell_managed(thread, frames, count);
	rt_section_leave(&section);
}

void rt_managed_watch_caller(const uintptr_t *return_slot)
{
	rt_local.return_slot = return_slot;
	rt_local.return_address = return_slot ? *return_slot : 0;
}

static inline bool doubts_caller(void)
{
	return rt_local.return_slot && *rt_local.return_slot != rt_local.return_address;
}

const uintptr_t *rt_managed_doubted_caller(uintptr_t *return_address)
{
	*return_address = rt_local.return_address;
	return doubts_caller() ? rt_local.return_slot : NULL;
}

void rt_managed_end_callers(uintptr_t stack_pointer)
{
	rt_record_note(RT_NOTE_CALLERS_RETURNED, rt_position(stack_pointer));
}

/*
 * Where the probed method's frame ends, which tells its caller's callees from its own: it has a
 * frame pointer, just below its return address. If a stub called the probe this is lower, as is the
 * fallback, and a bound is never taken for proof that an outer frame has ended.
 */
static inline __attribute__((always_inline)) uintptr_t probed_frame(void)
{
	enum {
		MOST_FRAME_BYTES = 64 << 10
	};
	uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();
	uintptr_t frame_pointer = RT_CALLERS_FRAME;
	return (frame_pointer - stack < MOST_FRAME_BYTES ? frame_pointer : stack) +
	       (2 * sizeof(void *));
}

bool rt_managed_has_ended(void)
{
	return rt_phase() > RT_RECORDING || rt_collector_is_gone();
}

void rt_managed_journal(const struct iovec *parts, size_t count)
{
	enum {
		MOST_TRIES = 2000,
		PAUSE_NS = 1000000
	};
	struct rt_section section;
	for (int tries = 1; rt_begin_defining(&section); tries++) {
		bool is_done =
			rt_journal_add(parts, count, tries < MOST_TRIES && !rt_collector_is_gone());
		rt_end_defining(&section);
		if (is_done)
			return;
		RT_SYSCALL(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
	}
}

void rt_managed_journal_lose(void)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return;
	rt_agent.ring.header->journal.lost++;
	rt_end_defining(&section);
}

static inline bool is_wanted(uint32_t site)
{
	return rt_mode_of_probe(site) != RT_MODE_OFF;
}

bool rt_managed_is_off(uint32_t method)
{
	return !is_wanted(rt_enter_site(method));
}

static inline __attribute__((always_inline)) int probe_quickly(enum rt_site_kind kind,
							       uint32_t site)
{
	struct rt_thread *thread = rt_local.active;
	if (RT_UNLIKELY(!thread ||
			!atomic_load_explicit(&rt_agent.fast_index, memory_order_relaxed)))
		return rt_phase() != RT_STOPPED;
	enum rt_site_mode mode = rt_mode_of_probe(site);
	if (RT_UNLIKELY(mode == RT_MODE_OFF))
		return 0;
	if (kind == RT_SITE_CLR_ENTER && RT_UNLIKELY(doubts_caller()))
		return 1;
	uintptr_t stack =
		kind == RT_SITE_CLR_ENTER ? probed_frame() : (uintptr_t)__builtin_dwarf_cfa();
	uint64_t ticks = RT_LIKELY(mode == RT_MODE_UNTIMED) ? 0 : rt_cycles();
	return !rt_append(thread, ticks, rt_event_word(kind, site << RT_SITE_SHIFT, stack));
}

_Static_assert(offsetof(struct rt_agent, sites) == 24 &&
		       offsetof(struct rt_agent, first_method) == 32 &&
		       offsetof(struct rt_local, return_slot) == 8 &&
		       offsetof(struct rt_local, return_address) == 16 &&
		       offsetof(struct rt_ring_site, mode) == 20 && RT_MAX_SITES == 1 << 20,
	       "as arch/x86_64_managed.S has them");

/* The quick probes jump to these in all but their usual case. */
int rt_probe_enter(uint32_t method);
int rt_probe_leave(uint32_t method);
int rt_note_probe_late(uintptr_t offset);

int rt_note_probe_late(uintptr_t offset)
{
	rt_note_late(offset);
	return 0;
}

int rt_probe_enter(uint32_t method)
{
	return probe_quickly(RT_SITE_CLR_ENTER, rt_enter_site(method));
}

int rt_probe_leave(uint32_t method)
{
	return probe_quickly(RT_SITE_CLR_LEAVE, rt_leave_site(method));
}

static void probe_slowly(enum rt_site_kind kind, uint32_t site, uintptr_t stack)
{
	if (rt_phase() != RT_STOPPED && is_wanted(site))
		rt_record_probe(kind, site, stack);
}

void rt_managed_enter_slowly(uint32_t method)
{
	probe_slowly(RT_SITE_CLR_ENTER, rt_enter_site(method), probed_frame());
}

void rt_managed_want_stacks(uint32_t method)
{
	uint32_t site = rt_enter_site(method), timed = RT_MODE_TIMED;
	if (site != RT_SITE_OVER_LIMIT && site < RT_MAX_SITES)
		atomic_compare_exchange_strong(&rt_agent.ring.sites[site].mode, &timed,
					       RT_MODE_STACKED);
}

uint64_t rt_managed_begin_stack(uint32_t method)
{
	uint32_t site = rt_enter_site(method);
	bool wants = rt_phase() == RT_RECORDING && site < RT_MAX_SITES &&
		     rt_agent.ring.sites[site].mode == RT_MODE_STACKED;
	return wants ? rt_now() : 0;
}

uint32_t rt_managed_define_place(uint32_t module, uint32_t token, uint32_t il_offset,
				 const char *name)
{
	const struct rt_ring_site site = {
		.kind = RT_SITE_CLR_PLACE,
		.function = (uint64_t)il_offset << 32 | token,
		.function_module = (uint16_t)module,
	};
	return define_sites(1, site, name, NULL);
}

void rt_managed_enter_with_stack(uint32_t method, const struct rt_managed_stack *stack)
{
	uint32_t site = rt_enter_site(method);
	if (rt_phase() != RT_STOPPED && is_wanted(site))
		rt_record_stacked_probe(site, stack);
}

void rt_managed_leave_slowly(uint32_t method)
{
	probe_slowly(RT_SITE_CLR_LEAVE, rt_leave_site(method), (uintptr_t)__builtin_dwarf_cfa());
}

void rt_managed_leave_by_exception(uint32_t method, uint32_t exception)
{
	uint32_t site = rt_leave_site(method);
	if (rt_phase() == RT_RECORDING && is_wanted(site))
		rt_record_note(RT_NOTE_THROWN_LEAVE, (uint64_t)exception << RT_SITE_BITS | site);
}
