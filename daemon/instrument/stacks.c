#include "instrument/stacks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "instrument/address_space.h"
#include "instrument/dotnet/dotnet_hold.h"
#include "instrument/ptrace/snapshot.h"

struct reading {
	struct rt_target target;
	struct rt_address_space space;
	rt_snapshot copies;
	struct rt_stacks *stacks;
	/* Of the thread that is being walked. */
	const struct rt_thread_copy *copy;
	bool has_read_late;
};

static void reading_free(struct reading *reading)
{
	rt_target_free(&reading->target);
	rt_address_space_close(&reading->space);
	RT_VECTOR_EACH (copy, &reading->copies)
		free(copy->bytes);
	rt_vector_free(&reading->copies);
}

void rt_stacks_free(struct rt_stacks *stacks)
{
	RT_VECTOR_EACH (thread, &stacks->threads)
		rt_vector_free(&thread->frames);
	rt_vector_free(&stacks->threads);
	rt_unwinder_free(RT_TAKE(stacks->unwinder));
	rt_dotnet_stacks_free(&stacks->managed);
}

/* One that has ended meanwhile keeps what it has. */
static void identify(struct rt_thread_stack *thread)
{
	RT_CLEANUP(rt_free) char *status = NULL;
	rt_error_free(rt_proc_read(thread->tid, "status", &status, NULL));
	if (!status)
		return;
	sscanf(status, "Name:%*c%15[^\n]", thread->name);
	const char *ids = strstr(status, "\nNSpid:");
	const char *last = ids ? memrchr(ids, '\t', 1 + strcspn(ids + 1, "\n")) : NULL;
	if (last)
		thread->own_tid = (pid_t)strtol(last, NULL, 10);
}

static struct rt_error *list_threads(struct reading *reading)
{
	RT_CLEANUP(rt_vector_free) rt_numbers ids = {0};
	RT_TRY(rt_proc_list_threads(reading->target.pid, &ids));
	RT_VECTOR_EACH (id, &ids) {
		struct rt_thread_stack thread = {.tid = (pid_t)*id, .own_tid = (pid_t)*id};
		identify(&thread);
		RT_TRY(RT_VECTOR_PUSH(&reading->stacks->threads, thread));
		RT_TRY(RT_VECTOR_PUSH(&reading->copies,
				      (struct rt_thread_copy){.tid = thread.tid}));
	}
	return NULL;
}

/* The kernel's own library has no file. Gives -1 on failure. */
static int copy_to_file(const struct rt_address_space *space, const struct rt_mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	RT_CLEANUP(rt_free) void *bytes = malloc(size);
	RT_CLEANUP(rt_close_fd) int fd = memfd_create("vdso", MFD_CLOEXEC);
	bool is_copied = bytes && rt_address_space_read(space, mapping->start, bytes, size) &&
			 write(fd, bytes, size) == (ssize_t)size;
	return is_copied ? rt_take_fd(&fd) : -1;
}

/* Without root, a library that has been replaced can only be opened as its successor. */
static bool is_mapped_file(const struct rt_address_space *space, int fd, uintptr_t base)
{
	/* The headers, and with them the build ID. */
	char in_file[1024], in_memory[sizeof(in_file)];
	ssize_t size = pread(fd, in_file, sizeof(in_file), 0);
	return size > 0 && rt_address_space_read(space, base, in_memory, size) &&
	       memcmp(in_file, in_memory, size) == 0;
}

static struct rt_error *add_modules(struct reading *reading)
{
	uintptr_t last_base = 0;
	RT_VECTOR_EACH (mapping, &reading->target.mappings.list) {
		bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
		uintptr_t base = is_vdso ? mapping->start : mapping->base;
		if (!mapping->is_code || !base || base == last_base)
			continue;
		last_base = base;
		RT_CLEANUP(rt_close_fd)
		int fd = is_vdso ? copy_to_file(&reading->space, mapping)
				 : rt_target_open_file(&reading->target, mapping);
		if (is_mapped_file(&reading->space, fd, base))
			RT_TRY(rt_unwinder_add(reading->stacks->unwinder, fd, mapping->path, base));
	}
	return NULL;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	struct reading *reading = context;
	const struct rt_thread_copy *copy = reading->copy;
	uint64_t offset = address - copy->address;
	if (offset < copy->size && sizeof(*word) <= copy->size - offset) {
		memcpy(word, copy->bytes + offset, sizeof(*word));
		return true;
	}
	reading->has_read_late = true;
	return rt_address_space_read(&reading->space, address, word, sizeof(*word));
}

/* Each run of native frames starts from the thread's registers, or from those that .NET gave. */
static struct rt_error *walk_thread(struct reading *reading, struct rt_thread_stack *thread,
				    enum rt_walk_end *end)
{
	struct rt_stacks *stacks = reading->stacks;
	size_t count;
	const struct rt_dotnet_frame *managed =
		rt_dotnet_stacks_of(&stacks->managed, thread->own_tid, &count);
	struct rt_walk walk = {reading->copy->registers, count ? managed->stack_pointer : 0,
			       read_word, reading};
	if (!reading->copy->problem)
		RT_TRY(rt_unwinder_walk(stacks->unwinder, &walk, &thread->frames, end));
	/* That is one way in which the runtime holds a running thread, and it did so for us. */
	if (count && *end == RT_WALK_LEFT_SIGNAL_HANDLER)
		thread->frames.count = 0;

	for (size_t i = 0; i < count; i++) {
		*end = RT_WALK_BROKEN;
		if (managed[i].frame.is_managed) {
			RT_TRY(RT_VECTOR_PUSH(&thread->frames, managed[i].frame));
			continue;
		}
		walk.registers = (struct rt_registers){{
			[RT_INSTRUCTION_POINTER] = managed[i].code,
			[RT_STACK_POINTER] = managed[i].stack_pointer,
			[RT_FRAME_POINTER] = managed[i].frame_pointer,
		}};
		walk.limit = i + 1 < count ? managed[i + 1].stack_pointer : 0;
		RT_TRY(rt_unwinder_walk(stacks->unwinder, &walk, &thread->frames, end));
	}
	/* One of a native library's may have been on its way into managed code. */
	if (count || (stacks->managed.frames.count && *end == RT_WALK_LEFT_NATIVE_CODE))
		rt_dotnet_hide_hold(&reading->target, thread->call_before, reading->copy,
				    &thread->frames);
	return NULL;
}

static const char *problem_of(const struct reading *reading, enum rt_walk_end end)
{
	if (reading->copy->problem)
		return reading->copy->problem;
	if (end == RT_WALK_BROKEN)
		return "no rule leads to the next frame";
	if (end != RT_WALK_COMPLETE)
		return "the next frame's code is in no file that can be read";
	return reading->has_read_late ? "its outer frames were read after the pause" : NULL;
}

static struct rt_error *walk_threads(struct reading *reading)
{
	RT_TRY(rt_unwinder_new(&reading->stacks->unwinder));
	RT_TRY(add_modules(reading));
	for (size_t i = 0; i < reading->copies.count; i++) {
		struct rt_thread_stack *thread = &reading->stacks->threads.items[i];
		reading->copy = &reading->copies.items[i];
		reading->has_read_late = false;
		enum rt_walk_end end = RT_WALK_BROKEN;
		RT_TRY(walk_thread(reading, thread, &end));
		thread->problem = problem_of(reading, end);
	}
	return NULL;
}

static struct rt_error *open_target(struct reading *reading, pid_t pid)
{
	RT_CLEANUP(rt_map_free) struct rt_map known_files = {0};
	RT_TRY(rt_target_read(pid, &known_files, &reading->target));
	if (!reading->target.mappings.list.count)
		return rt_error_new("it has ended or is a part of the kernel; if only its first "
				    "thread has ended, give the id of another");
	return rt_target_open_memory(&reading->target, &reading->space);
}

static struct rt_error *hold_managed_code(struct reading *reading, int *agent)
{
	RT_CLEANUP(rt_close_fd) int connection = -1;
	RT_TRY(rt_dotnet_stacks_reach(&reading->target, &connection));
	RT_VECTOR_EACH (thread, &reading->stacks->threads)
		thread->call_before = rt_proc_call(reading->target.pid, thread->tid);
	RT_TRY(rt_dotnet_stacks_hold(connection));
	*agent = rt_take_fd(&connection);
	return NULL;
}

struct rt_error *rt_stacks_read(const struct rt_stacks_request *request, struct rt_stacks *out)
{
	RT_CLEANUP(reading_free) struct reading reading = {.space.memory = -1, .stacks = out};
	RT_TRY(open_target(&reading, request->pid));
	RT_TRY(list_threads(&reading));

	RT_CLEANUP(rt_close_fd) int agent = -1;
	struct rt_error *shortfall = NULL;
	if (reading.target.offers & RT_OFFERS_DOTNET && !request->is_native_only)
		shortfall = hold_managed_code(&reading, &agent);
	struct rt_error *err = rt_snapshot_take(&reading.target, &reading.copies);
	if (agent >= 0 && !err)
		shortfall =
			rt_dotnet_stacks_take(&reading.target, agent, request->tell, &out->managed);
	if (shortfall)
		request->tell(rt_error_wrap(shortfall, "cannot show managed frames"));
	return err ?: walk_threads(&reading);
}
