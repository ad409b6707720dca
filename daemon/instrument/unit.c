#include "instrument/unit.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "instrument/procfs.h"

static const unsigned not_in_unit = UINT_MAX;

static bool is_name_of(const char *name, const char *unit)
{
	/* systemd puts one before a name that could be taken for a controller's file. */
	name += *name == '_' && *unit != '_';
	size_t length = strlen(unit);
	return length && strncmp(name, unit, length) == 0 &&
	       (name[length] ? strcmp(name + length, ".service") == 0 : strchr(unit, '.') != NULL);
}

/* How many containers, or managers of other users, lie round the unit in a group's path. */
static unsigned depth_in(char *path, const char *unit)
{
	char own_manager[32];
	snprintf(own_manager, sizeof(own_manager), "user@%u.service", getuid());
	unsigned depth = 0;
	for (const char *name; (name = strsep(&path, "/"));) {
		if (is_name_of(name, unit))
			return depth;
		depth += strcmp(strrchr(name, '.') ?: "", ".slice") != 0 &&
			 strcmp(name, own_manager) != 0;
	}
	return not_in_unit;
}

static unsigned depth_of(pid_t pid, const char *unit)
{
	RT_CLEANUP(rt_free) char *groups = NULL;
	rt_error_free(rt_proc_read(pid, "cgroup", &groups, NULL));
	unsigned least = not_in_unit;
	for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
		unsigned depth = depth_in(strchr(line, '/'), unit);
		least = MIN(least, depth);
	}
	return least;
}

struct rt_error *rt_unit_processes(const char *unit, rt_numbers *out)
{
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	RT_TRY(rt_proc_list("/proc", &processes));
	unsigned least = not_in_unit;
	RT_VECTOR_EACH (pid, &processes) {
		unsigned depth =
			(pid_t)*pid == getpid() ? not_in_unit : depth_of((pid_t)*pid, unit);
		if (depth == not_in_unit || depth > least)
			continue;
		if (depth < least)
			out->count = 0;
		least = depth;
		RT_TRY(RT_VECTOR_PUSH(out, *pid));
	}
	if (!out->count)
		return rt_error_new("the unit '%s' has no processes; check its name, and that it "
				    "is running (systemctl status)",
				    unit);
	return NULL;
}
