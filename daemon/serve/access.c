#include "serve/access.h"

#include <ctype.h>
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-login.h>

#include "base/cleanup.h"
#include "proto/clock.h"

enum {
	/* The numbers that systemd lends out for DynamicUser=. */
	FIRST_DYNAMIC_UID = 61184,
	LAST_DYNAMIC_UID = 65519,
	REMEMBERED_S = 10,
};

static struct rt_owner_name lower_case(const char *name)
{
	struct rt_owner_name lower = {0};
	for (size_t i = 0; name[i] && i + 1 < sizeof(lower.text); i++)
		lower.text[i] = (char)tolower((unsigned char)name[i]);
	return lower;
}

struct rt_error *rt_find_group(const char *name, gid_t *out)
{
	const struct group *group = getgrnam(name) ?: getgrnam(lower_case(name).text);
	if (!group)
		return rt_error_new("there is no group '%s'", name);
	*out = group->gr_gid;
	return NULL;
}

/* A real account may have a number in that range too. */
static bool is_dynamic(uid_t uid)
{
	if (uid < FIRST_DYNAMIC_UID || uid > LAST_DYNAMIC_UID)
		return false;
	const struct passwd *user = getpwuid(uid);
	return !user || strcmp(user->pw_gecos, "Dynamic User") == 0;
}

/* The look-up waits for systemd, which is too slow for each process that a unit starts. */
static bool was_lately_dynamic(struct rt_map *until_s, uid_t uid)
{
	uint64_t now_s = rt_clock_ns(CLOCK_MONOTONIC) / 1000000000;
	uint64_t *until = uid ? rt_map_find(until_s, uid) : NULL;
	if (until && now_s < *until)
		return true;
	if (!is_dynamic(uid))
		return false;
	until = rt_map_at(until_s, uid);
	if (until)
		*until = now_s + REMEMBERED_S;
	return true;
}

static bool has_group(const gid_t *groups, size_t count, gid_t group)
{
	for (size_t i = 0; i < count; i++) {
		if (groups[i] == group)
			return true;
	}
	return false;
}

bool rt_peer_sees_all(int fd, gid_t admin_group)
{
	struct ucred peer;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0)
		return false;
	if (peer.uid == 0 || admin_group == (gid_t)-1)
		return peer.uid == 0;
	socklen_t size = NGROUPS_MAX * sizeof(gid_t);
	RT_CLEANUP(rt_free) gid_t *groups = malloc(size);
	return peer.gid == admin_group ||
	       (groups && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0 &&
		has_group(groups, size / sizeof(gid_t), admin_group));
}

static void find_service(const struct ucred *peer, char out[static RT_UNIT_BYTES])
{
	RT_CLEANUP(rt_free) char *unit = NULL;
	if (peer->pid <= 0 || sd_pid_get_unit(peer->pid, &unit) < 0)
		return;
	/* Users name the units of their own manager, so only the number's own manager counts. */
	char manager[32];
	snprintf(manager, sizeof(manager), "user@%u.service", peer->uid);
	if (strcmp(unit, manager) == 0) {
		free(RT_TAKE(unit));
		if (is_dynamic(peer->uid) || sd_pid_get_user_unit(peer->pid, &unit) < 0)
			return;
	}
	const char *suffix = strrchr(unit, '.');
	/* The PID may have passed to another user's process since it connected. */
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d", peer->pid);
	struct stat process;
	if (suffix && strcmp(suffix, ".service") == 0 && stat(path, &process) == 0 &&
	    process.st_uid == peer->uid)
		snprintf(out, RT_UNIT_BYTES, "%s", unit);
}

struct rt_error *rt_caller_of_socket(int fd, gid_t admin_group, struct rt_map *dynamic_users,
				     struct rt_caller *out)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return rt_error_system(errno, "cannot tell who is calling");
	*out = (struct rt_caller){.owner.uid = peer.uid, .pid = peer.pid};
	out->sees_all = rt_peer_sees_all(fd, admin_group);
	find_service(&peer, out->unit);
	if (!was_lately_dynamic(dynamic_users, peer.uid))
		return NULL;
	out->is_stray = !*out->unit;
	memcpy(out->owner.unit, out->unit, sizeof(out->unit));
	return NULL;
}

struct rt_error *rt_stray_refusal(const struct rt_caller *caller)
{
	return rt_error_coded(EACCES, "user %u is a dynamic user, and is in no service",
			      caller->owner.uid);
}

struct rt_error *rt_caller_of_user(const char *name, gid_t admin_group, struct rt_caller *out)
{
	const struct passwd *user = getpwnam(name) ?: getpwnam(lower_case(name).text);
	if (!user)
		return rt_error_coded(ENOENT, "there is no user '%s'", name);
	*out = (struct rt_caller){.owner.uid = user->pw_uid, .sees_all = user->pw_uid == 0};
	if (admin_group != (gid_t)-1) {
		int count = NGROUPS_MAX;
		RT_CLEANUP(rt_free) gid_t *groups = malloc(count * sizeof(gid_t));
		if (!groups)
			return rt_error_no_memory();
		out->sees_all |= getgrouplist(user->pw_name, user->pw_gid, groups, &count) >= 0 &&
				 has_group(groups, count, admin_group);
	}
	if (is_dynamic(out->owner.uid))
		return rt_error_coded(ENOENT, "'%s' is a dynamic user, which can have no key",
				      name);
	return NULL;
}

bool rt_owner_equal(const struct rt_owner *a, const struct rt_owner *b)
{
	return strcmp(a->unit, b->unit) == 0 && (*a->unit || a->uid == b->uid);
}

struct rt_owner_name rt_owner_name(const struct rt_owner *owner)
{
	struct rt_owner_name name;
	const struct passwd *user = *owner->unit ? NULL : getpwuid(owner->uid);
	if (*owner->unit || user)
		snprintf(name.text, sizeof(name.text), "%s", user ? user->pw_name : owner->unit);
	else
		snprintf(name.text, sizeof(name.text), "%u", owner->uid);
	return name;
}
