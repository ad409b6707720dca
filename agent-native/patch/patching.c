#include "agent-native/patch/patching.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "agent-native/gate.h"
#include "agent-native/greeting.h"
#include "agent-native/managed/dotnet.h"
#include "agent-native/modules.h"
#include "agent-native/patch/stubs.h"
#include "agent-native/process.h"
#include "agent-native/rebinding.h"
#include "agent-native/remarks.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/choice.h"

extern const char rt_agent_stub_enter[], rt_agent_stub_leave[];

struct survey {
	bool has_hooks, is_dotnet_host;
	/* Of the loader's count of loads. */
	unsigned long long adds;
	/* Kept, as a service may write its title over its environment. */
	char choice[RT_MOST_SERVICE_CHOICE_BYTES];
};

static struct survey first_survey;
static _Atomic bool has_surveyed;

static void close_at(const int *fd)
{
	if (*fd >= 0)
		RT_SYSCALL(SYS_close, *fd);
}

static bool transfer(int memory, bool writes, uint8_t *bytes, size_t size, uint64_t address)
{
	return RT_SYSCALL(writes ? SYS_pwrite64 : SYS_pread64, memory, bytes, size, address) ==
	       (long)size;
}

/* These give NULL, or why the module is left as it is. `copy` has room for a window at its end. */
static const char *install(struct rt_stub_place *place, uint8_t *copy)
{
	__attribute__((cleanup(close_at))) const int memory =
		(int)RT_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDWR | O_CLOEXEC);
	if (memory < 0)
		return "the process cannot open /proc/self/mem, as happens without /proc, or once "
		       "it "
		       "has changed its user";
	const struct rt_patch_target target = {
		.table = (struct rt_stub_table *)(copy + ((struct rt_stub_area *)copy)->table),
		.module_start = place->module_start,
		.memory = memory,
		.transfer = transfer,
		.window = copy + place->size,
	};
	static const char forbidden[] = "the kernel does not let the process change its code";
	if (!rt_patch_take_step(&target, RT_PATCH_CHECK) ||
	    !transfer(memory, true, copy, place->size, place->area))
		return forbidden;
	if (!rt_patch_take_step(&target, RT_PATCH_APPLY)) {
		rt_patch_take_step(&target, RT_PATCH_UNDO);
		return forbidden;
	}
	rt_process_lock();
	rt_stubs_publish(place, false);
	rt_process_unlock();
	return NULL;
}

static const char *take_offer(int connection, const struct rt_patch_offer *offer)
{
	rt_process_lock();
	struct rt_stub_place *place = rt_stubs_place(offer);
	bool is_at_limit = !place && errno == ENOSPC;
	/* A guardian must not undo what is half done. */
	if (place)
		place->is_in_use = false;
	rt_process_unlock();
	const size_t size = offer->size + RT_PATCH_WINDOW_BYTES;
	long copy = place ? RT_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
			  : -1;
	if (is_at_limit)
		return "the process is at the limit on patched modules; give --module fewer";
	if (copy < 0)
		return "the process may not map code near it, or has no room there";
	const char *fault = rt_greeting_say(connection, &place->area, sizeof(place->area), -1) &&
					    rt_greeting_hear(connection, (void *)copy, offer->size)
				    ? install(place, (uint8_t *)copy)
				    : "the collector did not send the patches";
	RT_SYSCALL(SYS_munmap, copy, size);
	return fault;
}

static int ask(const struct dl_find_object *object, const struct rt_patch_request *request)
{
	rt_process_lock();
	__attribute__((cleanup(close_at))) const int file = rt_module_open(object);
	rt_process_unlock();
	int connection =
		file < 0
			? -1
			: rt_greeting_begin(&(struct rt_greeting){.type = RT_GREETING_PATCH}, file);
	if (connection >= 0)
		rt_greeting_say(connection, request, sizeof(*request), -1);
	return connection;
}

static void patch_module(uintptr_t address, bool is_named, bool may_be_running)
{
	struct dl_find_object object;
	if (_dl_find_object((void *)address, &object) != 0)
		return;
	struct rt_patch_request request = {
		.bias = object.dlfo_link_map->l_addr,
		.enter_hook = (uintptr_t)rt_agent_stub_enter,
		.leave_hook = (uintptr_t)rt_agent_stub_leave,
		.is_named = is_named,
		.has_hooks = rt_module_has_hooks(object.dlfo_link_map),
		.is_in_dotnet = first_survey.is_dotnet_host ||
				rt_agent.ring.header->dotnet != RT_DOTNET_ABSENT,
	};
	strncpy(request.name, basename(rt_module_path(&object)), sizeof(request.name) - 1);
	memcpy(request.choice, first_survey.choice, sizeof(request.choice));
	errno = 0;
	__attribute__((cleanup(close_at))) const int connection = ask(&object, &request);
	struct rt_patch_offer offer = {0};
	const char *fault = NULL;
	if (connection < 0 ? rt_greeting_met_crowd()
			   : !rt_greeting_hear(connection, &offer, sizeof(offer)))
		fault = "the collector did not answer";
	else if (offer.size)
		fault = may_be_running ? "a thread was started before the agent was; use `attach`"
				       : take_offer(connection, &offer);
	if (!fault)
		return;
	rt_process_lock();
	rt_remark(RT_REMARK_NOT_PATCHED, rt_module_path(&object), fault);
	rt_process_unlock();
}

static bool is_executable(const struct dl_phdr_info *module)
{
	return (uintptr_t)module->dlpi_phdr == getauxval(AT_PHDR);
}

static int survey_module(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	struct dl_find_object object;
	first_survey.adds = module->dlpi_adds;
	if (_dl_find_object((void *)rt_address_within(module), &object) != 0)
		return 0;
	first_survey.has_hooks |= rt_module_has_hooks(object.dlfo_link_map) ||
				  rt_module_has_mcount(object.dlfo_link_map);
	if (is_executable(module))
		first_survey.is_dotnet_host = rt_dotnet_is_host(module, object.dlfo_link_map);
	return 0;
}

static int patch_first_module(struct dl_phdr_info *module, size_t size, void *was_launched)
{
	(void)size;
	bool is_named = *(bool *)was_launched && is_executable(module) && !first_survey.has_hooks &&
			!first_survey.is_dotnet_host;
	if (is_named || rt_settings.patches)
		patch_module(rt_address_within(module), is_named, !__libc_single_threaded);
	return 0;
}

static int is_as_surveyed(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	return module->dlpi_adds == first_survey.adds ? 1 : -1;
}

static bool is_named_by_launcher(void)
{
	if (!rt_settings.launcher || (long)rt_settings.launcher == RT_SYSCALL(SYS_getppid))
		return rt_settings.launcher;
	struct stat file;
	return rt_settings.named_inode &&
	       RT_SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/exe", &file, 0) == 0 &&
	       file.st_ino == rt_settings.named_inode && file.st_dev == rt_settings.named_device;
}

static void patch_first_modules(void)
{
	bool was_launched = is_named_by_launcher();
	if (!was_launched && !rt_settings.patches)
		return;
	if (!rt_settings.ticket)
		strncpy(first_survey.choice, getenv(RT_CHOICE_VARIABLE) ?: "",
			sizeof(first_survey.choice) - 1);
	dl_iterate_phdr(survey_module, NULL);
	dl_iterate_phdr(patch_first_module, &was_launched);
}

uint64_t rt_patching_module_loaded(uintptr_t address)
{
	/* A guardian sees to the modules that were there when it attached. */
	if (!rt_settings.is_attached && !atomic_exchange(&has_surveyed, true))
		patch_first_modules();
	if (!rt_settings.patches || dl_iterate_phdr(is_as_surveyed, NULL) > 0 ||
	    address == getauxval(AT_ENTRY))
		return 0;
	const uint64_t began = rt_now();
	patch_module(address, false, false);
	return rt_now() - began;
}
