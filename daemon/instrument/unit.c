#include "instrument/unit.h"

#include <string.h>

#include "base/cleanup.h"
#include "instrument/procfs.h"

static bool ends_name(const char *text)
{
	return !*text || *text == '/' || *text == '\n';
}

static bool is_in_unit(const char *groups, const char *unit)
{
	static const char service[] = ".service";
	size_t length = strlen(unit);
	for (const char *name = groups; length && (name = strchr(name, '/'));) {
		name++;
		/* systemd puts one before a name that could be taken for a controller's file. */
		name += *name == '_' && *unit != '_';
		if (strncmp(name, unit, length) != 0)
			continue;
		const char *rest = name + length;
		if (strncmp(rest, service, strlen(service)) == 0
			    ? ends_name(rest + strlen(service))
			    : ends_name(rest) && strchr(unit, '.'))
			return true;
	}
	return false;
}

struct rt_error *rt_unit_processes(const char *unit, rt_numbers *out)
{
	RT_CLEANUP(rt_vector_free) rt_numbers processes = {0};
	RT_TRY(rt_proc_list("/proc", &processes));
	RT_VECTOR_EACH (pid, &processes) {
		RT_CLEANUP(rt_free) char *groups = NULL;
		rt_error_free(rt_proc_read((pid_t)*pid, "cgroup", &groups, NULL));
		if (groups && (pid_t)*pid != getpid() && is_in_unit(groups, unit))
			RT_TRY(RT_VECTOR_PUSH(out, *pid));
	}
	if (!out->count)
		return rt_error_new("the unit '%s' has no processes; check its name, and that it "
				    "is running (systemctl status)",
				    unit);
	return NULL;
}
