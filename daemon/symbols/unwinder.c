#include "symbols/unwinder.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "symbols/image.h"

enum {
	/* More than fit in a stack of 8 MiB. It ends a cycle in one that is corrupt. */
	MOST_FRAMES = 1 << 19,
	ANY_THREAD = 1,
};

struct rt_unwinder {
	Dwfl *modules;
	bool has_begun;
	RT_VECTOR(struct rt_image *) images;
	/* From an address to where its frames begin in `known`. The last is the one not inlined. */
	struct rt_map known_at;
	rt_stack_frames known;

	/* The walk that is under way. */
	struct progress {
		const struct rt_walk *walk;
		rt_stack_frames *out;
		size_t steps;
		enum rt_walk_end end;
		bool has_missed_word;
		struct rt_error *err;
	} now;
};

/* Rules for unwinding are in the file itself, and libdw's own search would ask the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *path, const char *link, GElf_Word checksum, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)path, (void)link, (void)checksum, (void)found;
	return -1;
}

struct rt_error *rt_unwinder_new(struct rt_unwinder **out)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
	RT_CLEANUP(rt_free) struct rt_unwinder *unwinder = calloc(1, sizeof(*unwinder));
	if (unwinder)
		unwinder->modules = dwfl_begin(&callbacks);
	if (!unwinder || !unwinder->modules)
		return rt_error_no_memory();
	*out = RT_TAKE(unwinder);
	return NULL;
}

void rt_unwinder_free(struct rt_unwinder *unwinder)
{
	if (!unwinder)
		return;
	dwfl_end(unwinder->modules);
	RT_VECTOR_EACH (image, &unwinder->images)
		rt_image_close(*image);
	rt_vector_free(&unwinder->images);
	rt_map_free(&unwinder->known_at);
	rt_vector_free(&unwinder->known);
	free(unwinder);
}

struct rt_error *rt_unwinder_add(struct rt_unwinder *unwinder, int fd, const char *path,
				 uint64_t base)
{
	RT_TRY(RT_VECTOR_PUSH(&unwinder->images, NULL));
	struct rt_image **image = &unwinder->images.items[unwinder->images.count - 1];
	rt_error_free(rt_image_open(fd, path, &rt_debug_opener_direct, image));
	RT_CLEANUP(rt_close_fd) int own = *image ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	Dwfl_Module *module =
		own < 0 ? NULL : dwfl_report_elf(unwinder->modules, path, path, own, base, false);
	if (!module)
		return NULL;
	rt_take_fd(&own);
	void **data;
	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = *image;
	return NULL;
}

static pid_t list_no_threads(Dwfl *modules, void *context, void **thread)
{
	(void)modules, (void)context, (void)thread;
	return 0;
}

static bool get_thread(Dwfl *modules, pid_t id, void *context, void **thread)
{
	(void)modules, (void)id;
	*thread = context;
	return true;
}

static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	(void)modules;
	struct progress *now = context;
	bool is_read = now->walk->read(now->walk->context, address, word);
	now->has_missed_word |= !is_read;
	return is_read;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct progress *now = context;
	return dwfl_thread_state_registers(thread, 0, RT_REGISTER_COUNT,
					   now->walk->registers.values);
}

static struct rt_error *add_frames(struct rt_unwinder *unwinder, struct rt_image *image,
				   uint64_t address, uint64_t bias)
{
	uint64_t *first = rt_map_find(&unwinder->known_at, address);
	if (!first) {
		first = rt_map_add(&unwinder->known_at, address);
		if (!first)
			return rt_error_no_memory();
		*first = unwinder->known.count;
		RT_TRY(rt_image_frames_at(image, address - bias, &unwinder->known));
	}
	const struct rt_stack_frame *frame = &unwinder->known.items[*first];
	do
		RT_TRY(RT_VECTOR_PUSH(unwinder->now.out, *frame));
	while (frame++->is_inlined);
	return NULL;
}

/* NULL if no file holds it. libdw gives the nearest module, even for an address beyond its end. */
static struct rt_image *image_at(Dwfl *modules, uint64_t address, Dwarf_Addr *bias)
{
	Dwfl_Module *module = dwfl_addrmodule(modules, address);
	void **data;
	Dwarf_Addr start, end;
	if (!dwfl_module_info(module, &data, &start, &end, NULL, NULL, NULL, NULL) ||
	    address < start || address >= end || !dwfl_module_getelf(module, bias))
		return NULL;
	return *data;
}

static bool may_follow_rules_at(Dwfl *modules, uint64_t address)
{
	void **data;
	return !dwfl_module_info(dwfl_addrmodule(modules, address), &data, NULL, NULL, NULL, NULL,
				 NULL, NULL) ||
	       rt_image_has_modest_rules(*data);
}

static int visit_frame(Dwfl_Frame *frame, void *context)
{
	struct rt_unwinder *unwinder = context;
	struct progress *now = &unwinder->now;
	Dwarf_Addr address, bias;
	Dwarf_Word stack_pointer;
	bool is_exact = !now->steps;
	if (!dwfl_frame_pc(frame, &address, NULL) || now->steps++ == MOST_FRAMES)
		return DWARF_CB_ABORT;
	/* To tell whether the address is exact, libdw already follows the frame's rules. */
	bool goes_on = may_follow_rules_at(unwinder->modules, address) &&
		       may_follow_rules_at(unwinder->modules, address - 1) &&
		       dwfl_frame_pc(frame, &address, &is_exact);
	/* A return address belongs to the call before it. */
	address -= !is_exact;
	struct rt_image *image = image_at(unwinder->modules, address, &bias);
	if (!image || (!dwfl_frame_reg(frame, RT_STACK_POINTER, &stack_pointer) &&
		       stack_pointer == now->walk->limit)) {
		now->end = is_exact && now->steps > 1 ? RT_WALK_LEFT_SIGNAL_HANDLER
						      : RT_WALK_LEFT_NATIVE_CODE;
		return DWARF_CB_ABORT;
	}
	now->err = add_frames(unwinder, image, address, bias);
	return now->err || !goes_on ? DWARF_CB_ABORT : DWARF_CB_OK;
}

struct rt_error *rt_unwinder_walk(struct rt_unwinder *unwinder, const struct rt_walk *walk,
				  rt_stack_frames *out, enum rt_walk_end *end)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = list_no_threads,
		.get_thread = get_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};
	struct progress *now = &unwinder->now;
	*now = (struct progress){.walk = walk, .out = out, .end = RT_WALK_BROKEN};
	if (!unwinder->has_begun) {
		dwfl_report_end(unwinder->modules, NULL, NULL);
		dwfl_attach_state(unwinder->modules, NULL, ANY_THREAD, &callbacks, now);
	}
	unwinder->has_begun = true;
	/* libdw takes a return address that it cannot read for the end of the stack. */
	bool is_complete =
		!dwfl_getthread_frames(unwinder->modules, ANY_THREAD, visit_frame, unwinder) &&
		!now->has_missed_word;
	*end = is_complete ? RT_WALK_COMPLETE : now->end;
	return now->err;
}
