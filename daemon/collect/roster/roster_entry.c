#include "collect/roster/roster_entry.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>

struct rt_error *rt_roster_entry_watch(struct rt_roster_entry *entry, int poll_fd)
{
	entry->pidfd = pidfd_open(entry->pid, 0);
	/* EINVAL: the number is in use only as a group's or a session's. */
	if (entry->pidfd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT))
		return NULL;
	struct epoll_event death = {.events = EPOLLIN, .data.ptr = entry};
	if (entry->pidfd < 0 || epoll_ctl(poll_fd, EPOLL_CTL_ADD, entry->pidfd, &death) < 0)
		return rt_error_system(errno, "cannot watch it");
	return NULL;
}

void rt_roster_entry_unwatch(struct rt_roster_entry *entry, int poll_fd)
{
	if (entry->pidfd < 0)
		return;
	rt_life_sample(&entry->life, entry->pid, entry->pidfd);
	epoll_ctl(poll_fd, EPOLL_CTL_DEL, entry->pidfd, NULL);
	rt_close_fd(&entry->pidfd);
}

struct rt_error *rt_roster_entry_hold_file(struct rt_roster_entry *entry,
					   struct rt_module_files *cache, int fd)
{
	struct rt_module_file *file;
	RT_TRY(rt_module_files_add(cache, fd, &file));
	RT_VECTOR_EACH (held, &entry->files) {
		if (*held == file) {
			rt_module_file_release(file);
			return NULL;
		}
	}
	struct rt_error *err = RT_VECTOR_PUSH(&entry->files, file);
	if (err)
		rt_module_file_release(file);
	return err;
}

struct rt_error *rt_roster_entry_write_row(const struct rt_roster_entry *entry,
					   struct rt_rows *rows)
{
	Rt__Row row = RT__ROW__INIT;
	rt_life_describe(&entry->life, &row);
	rt_traced_process_describe(entry->process, &row);
	struct rt_error *err = rt_rows_add(rows, &row);
	return err ? rt_error_wrap(err, "process %d is not listed", entry->pid) : NULL;
}

void rt_roster_entry_free(struct rt_roster_entry *entry)
{
	RT_VECTOR_EACH (file, &entry->files)
		rt_module_file_release(*file);
	rt_vector_free(&entry->files);
	rt_close_fd(&entry->pidfd);
	free(entry);
}
