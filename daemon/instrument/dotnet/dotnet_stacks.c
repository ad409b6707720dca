#include "instrument/dotnet/dotnet_stacks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/order.h"
#include "instrument/dotnet/dotnet.h"
#include "proto/control.h"
#include "symbols/assembly.h"

struct rt_framed_assembly {
	const char *path;
	uint8_t mvid[16];
	/* NULL if it has none. */
	struct rt_assembly *lines;
};

struct taking {
	const struct rt_target *target;
	void (*tell)(struct rt_error *);
	struct rt_dotnet_stacks *stacks;
};

struct rt_error *rt_dotnet_stacks_reach(const struct rt_target *target, int *agent)
{
	if (target->status.state == 'T' || target->status.state == 't')
		return rt_error_new("the process is stopped, so its runtime cannot answer");
	return rt_dotnet_reach(target->status.group, agent);
}

struct rt_error *rt_dotnet_stacks_hold(int agent)
{
	return rt_dotnet_order(agent, RT_ORDER_STACKS);
}

void rt_dotnet_stacks_free(struct rt_dotnet_stacks *stacks)
{
	RT_VECTOR_EACH (assembly, &stacks->assemblies)
		rt_assembly_close(assembly->lines);
	RT_VECTOR_EACH (text, &stacks->texts)
		free(*text);
	rt_vector_free(&stacks->texts);
	rt_vector_free(&stacks->assemblies);
	rt_vector_free(&stacks->frames);
}

static struct rt_error *keep(struct rt_dotnet_stacks *stacks, const char *text, const char **out)
{
	RT_TRY(RT_VECTOR_RESERVE(&stacks->texts, stacks->texts.count + 1));
	*out = stacks->texts.items[stacks->texts.count++] = strdup(text);
	return *out ? NULL : rt_error_no_memory();
}

/* The first `length` bytes of `path` and then `suffix`, as the process sees it; or -1. */
static int open_within(pid_t pid, const char *path, size_t length, const char *suffix)
{
	char name[PATH_MAX + 16];
	snprintf(name, sizeof(name), "root%.*s%s", (int)length, path, suffix);
	return rt_proc_open(pid, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

static void read_lines(const struct taking *taking, struct rt_framed_assembly *assembly)
{
	pid_t pid = taking->target->pid;
	const char *path = assembly->path, *dot = strrchr(path, '.');
	RT_CLEANUP(rt_close_fd) int file = open_within(pid, path, strlen(path), "");
	/* It may be in the executable's bundle. */
	if (file < 0)
		file = rt_proc_open(pid, "exe", O_RDONLY);
	RT_CLEANUP(rt_close_fd) int pdb = dot ? open_within(pid, path, dot - path, ".pdb") : -1;
	struct rt_assembly_files files = {path, file, pdb, {0}};
	memcpy(files.mvid, assembly->mvid, sizeof(files.mvid));
	struct rt_error *err = rt_assembly_open(&files, &assembly->lines);
	/* An IL offset in place of a line says well enough that there is no PDB. */
	if (err && rt_error_code(err) != ENOENT)
		taking->tell(err);
	else
		rt_error_free(err);
}

static struct rt_error *find_assembly(const struct taking *taking, const char *path,
				      const uint8_t mvid[static 16],
				      struct rt_framed_assembly **out)
{
	struct rt_dotnet_stacks *stacks = taking->stacks;
	RT_VECTOR_EACH (known, &stacks->assemblies) {
		*out = known;
		if (!memcmp(known->mvid, mvid, sizeof(known->mvid)) && !strcmp(known->path, path))
			return NULL;
	}
	struct rt_framed_assembly assembly = {0};
	memcpy(assembly.mvid, mvid, sizeof(assembly.mvid));
	RT_TRY(keep(stacks, path, &assembly.path));
	RT_TRY(RT_VECTOR_PUSH(&stacks->assemblies, assembly));
	*out = &stacks->assemblies.items[stacks->assemblies.count - 1];
	read_lines(taking, *out);
	return NULL;
}

static struct rt_error *describe(const struct taking *taking, const struct rt_control_frame *told,
				 struct rt_stack_frame *out)
{
	struct rt_framed_assembly *assembly;
	RT_TRY(find_assembly(taking, told->texts + strlen(told->texts) + 1, told->mvid, &assembly));
	*out = (struct rt_stack_frame){
		.module = basename(assembly->path),
		.file = "",
		.il_offset = told->il_offset,
		.is_managed = true,
	};
	struct rt_error *err = rt_assembly_place_frame(assembly->lines, told->token, out);
	if (err)
		taking->tell(err);
	return keep(taking->stacks, told->texts, &out->name);
}

static int compare_frames(const void *first, const void *second)
{
	const struct rt_dotnet_frame *a = first, *b = second;
	return RT_COMPARE(a->own_tid, b->own_tid) ?: RT_COMPARE(a->depth, b->depth);
}

static struct rt_error *receive_frames(const struct taking *taking, int agent)
{
	struct rt_dotnet_frame frame = {0};
	for (;;) {
		struct rt_control_frame told;
		errno = ECONNRESET;
		ssize_t size = recv(agent, &told, sizeof(told) - 2, 0);
		if (size <= 0)
			return rt_error_system(errno, "the agent did not answer");
		if (size < (ssize_t)offsetof(struct rt_control_frame, texts) || !told.tid)
			return NULL;
		memset((char *)&told + size, 0, 2);
		bool is_repeat = told.code == frame.code;
		frame = (struct rt_dotnet_frame){(pid_t)told.tid,    told.depth,
						 told.code,	     told.stack_pointer,
						 told.frame_pointer, frame.frame};
		if (!told.token)
			frame.frame = (struct rt_stack_frame){0};
		else if (!is_repeat)
			RT_TRY(describe(taking, &told, &frame.frame));
		RT_TRY(RT_VECTOR_PUSH(&taking->stacks->frames, frame));
	}
}

struct rt_error *rt_dotnet_stacks_take(const struct rt_target *target, int agent,
				       void (*tell)(struct rt_error *),
				       struct rt_dotnet_stacks *out)
{
	shutdown(agent, SHUT_WR);
	struct rt_error *err = receive_frames(&(struct taking){target, tell, out}, agent);
	/* They do not come in order, so a part of them would be stacks with holes. */
	if (err)
		out->frames.count = 0;
	if (out->frames.count)
		qsort(out->frames.items, out->frames.count, sizeof(*out->frames.items),
		      compare_frames);
	return err;
}

const struct rt_dotnet_frame *rt_dotnet_stacks_of(const struct rt_dotnet_stacks *stacks,
						  pid_t own_tid, size_t *count)
{
	*count = 0;
	if (!stacks->frames.count)
		return NULL;
	const struct rt_dotnet_frame *first =
		bsearch(&(struct rt_dotnet_frame){.own_tid = own_tid}, stacks->frames.items,
			stacks->frames.count, sizeof(*first), compare_frames);
	const struct rt_dotnet_frame *end = stacks->frames.items + stacks->frames.count;
	while (first && first + *count < end && first[*count].own_tid == own_tid)
		++*count;
	return first;
}
