#include "instrument/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/kernel_file.h"
#include "base/units.h"

enum {
	READ_BYTES = 4096,
	/* The kernel's own values. */
	PF_IO_WORKER = 0x10,
	PF_USER_WORKER = 0x4000,
};

int rt_proc_open(pid_t pid, const char *name, int flags)
{
	char path[PATH_MAX + 64];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, flags | O_CLOEXEC);
}

struct rt_error *rt_proc_read(pid_t pid, const char *name, char **text, size_t *size)
{
	RT_CLEANUP(rt_close_fd) int fd = rt_proc_open(pid, name, O_RDONLY);
	RT_CLEANUP(rt_vector_free) RT_VECTOR(char) bytes = {0};
	ssize_t got = fd < 0 ? -1 : 1;
	while (got > 0) {
		RT_TRY(RT_VECTOR_RESERVE(&bytes, bytes.count + READ_BYTES));
		got = read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count);
		bytes.count += got > 0 ? got : 0;
	}
	if (got < 0)
		return rt_error_system(errno == ENOENT ? ESRCH : errno, "cannot read /proc/%d/%s",
				       pid, name);
	bytes.items[bytes.count] = '\0';
	if (size)
		*size = bytes.count;
	*text = RT_TAKE(bytes.items);
	return NULL;
}

struct rt_error *rt_proc_list(const char *folder, rt_numbers *out)
{
	RT_CLEANUP(closedir_at) DIR *entries = opendir(folder);
	if (!entries)
		return rt_error_system(errno == ENOENT ? ESRCH : errno, "cannot list %s", folder);
	for (const struct dirent *entry; (entry = readdir(entries));) {
		uint64_t number = strtoull(entry->d_name, NULL, 10);
		if (number)
			RT_TRY(RT_VECTOR_PUSH(out, number));
	}
	return NULL;
}

struct rt_error *rt_proc_list_threads(pid_t pid, rt_numbers *out)
{
	char folder[32];
	snprintf(folder, sizeof(folder), "/proc/%d/task", pid);
	return rt_proc_list(folder, out);
}

/* `label` begins with a newline, which the kernel escapes in the process's own name. */
static const char *field(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	return line ? line + strlen(label) : "\n";
}

static uint64_t number(const char *status, const char *label, int base)
{
	return strtoull(field(status, label), NULL, base);
}

struct rt_error *rt_proc_status(pid_t id, struct rt_proc_status *out)
{
	RT_CLEANUP(rt_free) char *text = NULL;
	RT_TRY(rt_proc_read(id, "status", &text, NULL));
	*out = (struct rt_proc_status){
		.state = *field(text, "\nState:\t"),
		.group = (pid_t)number(text, "\nTgid:", 10),
		.parent = (pid_t)number(text, "\nPPid:", 10),
		.tracer = (pid_t)number(text, "\nTracerPid:", 10),
		.uid = (uid_t)number(text, "\nUid:", 10),
		.size_kb = number(text, "\nVmSize:", 10),
		.locked_kb = number(text, "\nVmLck:", 10),
		.caught_signals = number(text, "\nSigCgt:", 16),
		.blocked_signals = number(text, "\nSigBlk:", 16),
		.pending_signals = number(text, "\nSigPnd:", 16) | number(text, "\nShdPnd:", 16),
		.capabilities = number(text, "\nCapEff:", 16),
		.seccomp_mode = (unsigned)number(text, "\nSeccomp:", 10),
		.seccomp_filters = (unsigned)number(text, "\nSeccomp_filters:", 10),
		.has_shadow_stack = strstr(text, "\nx86_Thread_features:\tshstk"),
	};
	return NULL;
}

/* By the number that proc(5) gives it. The second is the name, which may hold anything. */
static const char *stat_field(const char *text, int number)
{
	const char *gap = strrchr(text, ')');
	for (int i = 2; gap && i < number; i++)
		gap = strchr(gap + 1, ' ');
	return gap ? gap + 1 : "X";
}

/* Empty if it has gone. */
static void read_of_thread(pid_t pid, pid_t thread, const char *file, char text[static READ_BYTES])
{
	char name[32];
	snprintf(name, sizeof(name), "task/%d/%s", thread, file);
	RT_CLEANUP(rt_close_fd) int fd = rt_proc_open(pid, name, O_RDONLY);
	const ssize_t size = read(fd, text, READ_BYTES - 1);
	text[size > 0 ? size : 0] = '\0';
}

struct rt_proc_call rt_proc_call(pid_t pid, pid_t thread)
{
	char text[READ_BYTES], *rest;
	read_of_thread(pid, thread, "syscall", text);
	struct rt_proc_call call = {.number = strtol(text, &rest, 10)};
	if (rest == text)
		return (struct rt_proc_call){.is_running = !strcmp(text, "running\n"),
					     .number = -1};
	for (int i = 0; i < 6; i++)
		call.arguments[i] = strtoull(rest, &rest, 16);
	call.stack_pointer = strtoull(rest, NULL, 16);
	return call;
}

struct rt_proc_stat rt_proc_stat(pid_t pid, pid_t thread)
{
	char text[READ_BYTES];
	/* The process's own file would add up all its threads. */
	read_of_thread(pid, thread, "stat", text);
	const uint64_t flags = strtoull(stat_field(text, 9), NULL, 10);
	return (struct rt_proc_stat){
		.state = *stat_field(text, 3),
		.is_kernel_worker = flags & (PF_IO_WORKER | PF_USER_WORKER),
		.start_ticks = strtoull(stat_field(text, 22), NULL, 10),
	};
}

bool rt_proc_is_frozen(pid_t pid)
{
	RT_CLEANUP(rt_free) char *groups = NULL;
	rt_error_free(rt_proc_read(pid, "cgroup", &groups, NULL));
	const char *unified = strstr(groups ?: "", "0::/");
	if (!unified)
		return false;
	const char *group = strchr(unified, '/');
	char events[64];
	rt_read_kernel_file(events, sizeof(events), "/sys/fs/cgroup%.*s/cgroup.events",
			    (int)strcspn(group, "\n"), group);
	return strstr(events, "frozen 1");
}

bool rt_proc_shares_namespace(pid_t pid, const char *kind)
{
	char ours[64], theirs[64];
	snprintf(ours, sizeof(ours), "/proc/self/ns/%s", kind);
	snprintf(theirs, sizeof(theirs), "/proc/%d/ns/%s", pid, kind);
	struct stat our_file, their_file;
	/* A kernel may be built without the kind, and a process that has ended has none. */
	return stat(ours, &our_file) < 0 || stat(theirs, &their_file) < 0 ||
	       our_file.st_ino == their_file.st_ino;
}

/* "start-end rwxp offset device inode   path" */
static struct rt_mapping parse_mapping(char *line, const struct rt_mapping *previous)
{
	static const char deleted[] = " (deleted)";
	struct rt_mapping mapping = {.start = strtoull(line, &line, 16)};
	mapping.end = strtoull(line + 1, &line, 16);
	mapping.is_code = line[3] == 'x';
	mapping.is_guard = strncmp(line + 1, "---", 3) == 0;
	uint64_t offset = strtoull(line + 5, &line, 16);
	line += 1 + strcspn(line + 1, " ");
	mapping.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	size_t length = strlen(line);
	if (length > strlen(deleted) && strcmp(line + length - strlen(deleted), deleted) == 0)
		line[length - strlen(deleted)] = '\0';
	mapping.path = line;
	if (*line != '/')
		return mapping;
	bool continues = previous && previous->base && strcmp(previous->path, line) == 0;
	/* Some linkers map the file's first page once for each segment. */
	if (continues && (offset || previous->end == mapping.start))
		mapping.base = previous->base;
	else if (!offset)
		mapping.base = mapping.start;
	return mapping;
}

struct rt_error *rt_mappings_read(pid_t pid, struct rt_mappings *out)
{
	rt_mappings_free(out);
	RT_TRY(rt_proc_read(pid, "maps", &out->text, NULL));
	char *rest = out->text;
	struct rt_mapping last_file = {.path = ""};
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		struct rt_mapping mapping = parse_mapping(line, &last_file);
		last_file = *mapping.path ? mapping : last_file;
		RT_TRY(RT_VECTOR_PUSH(&out->list, mapping));
	}
	return NULL;
}

void rt_mappings_free(struct rt_mappings *mappings)
{
	rt_vector_free(&mappings->list);
	free(RT_TAKE(mappings->text));
}

const struct rt_mapping *rt_mappings_find(const struct rt_mappings *mappings, const char *glob)
{
	RT_VECTOR_EACH (mapping, &mappings->list) {
		if (mapping->base && fnmatch(glob, basename(mapping->path), 0) == 0)
			return mapping;
	}
	return NULL;
}

const struct rt_mapping *rt_mappings_from(const struct rt_mappings *mappings, uintptr_t address)
{
	size_t at = RT_BISECT(i, mappings->list.count, mappings->list.items[i].end <= address);
	return at < mappings->list.count ? &mappings->list.items[at] : NULL;
}

const struct rt_mapping *rt_mappings_next_module(const struct rt_mappings *mappings,
						 const struct rt_mapping *code)
{
	for (size_t i = code ? code - mappings->list.items : 0; i < mappings->list.count; i++) {
		const struct rt_mapping *next = &mappings->list.items[i];
		if (next->is_code && next->base && (!code || next->base != code->base))
			return next;
	}
	return NULL;
}

struct rt_error *rt_proc_command(pid_t pid, char **text, rt_texts *out)
{
	size_t size = 0;
	RT_TRY(rt_proc_read(pid, "cmdline", text, &size));
	/* A program that sets its own title pads it with NULs. */
	while (size && !(*text)[size - 1])
		size--;
	for (const char *word = *text; word <= *text + size; word += strlen(word) + 1)
		RT_TRY(RT_VECTOR_PUSH(out, word));
	return RT_VECTOR_PUSH(out, NULL);
}

struct rt_error *rt_parse_pid(const char *text, pid_t *out)
{
	uint64_t pid = 0;
	rt_error_free(rt_parse_count(text, &pid));
	if (!pid || pid > INT_MAX)
		return rt_error_new("'%s' is not a process's number; `ringtrace ps` lists them",
				    text);
	*out = (pid_t)pid;
	return NULL;
}
