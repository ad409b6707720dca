/* Who is calling, and whose traces they may see. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/map.h"

enum {
	RT_UNIT_BYTES = 256
};

/* systemd recycles the numbers of dynamic users, so there the unit is the owner. */
struct rt_owner {
	uid_t uid;
	/* Empty, unless `uid` is a dynamic user's. */
	char unit[RT_UNIT_BYTES];
};

struct rt_caller {
	struct rt_owner owner;
	/* 0 for a caller on the network. */
	pid_t pid;
	/* The system or user service that the process is in, or empty. */
	char unit[RT_UNIT_BYTES];
	bool sees_all;
	/*
	 * A dynamic user in no service that we can find, as when its process has ended. It owns
	 * nothing, and may only join the recording of its parent.
	 */
	bool is_stray;
};

/*
 * Asks the kernel who is at the other end of a Unix socket. `dynamic_users` starts empty, and is
 * where it remembers answers from one call to the next.
 */
RT_MUST_CHECK struct rt_error *
rt_caller_of_socket(int fd, gid_t admin_group, struct rt_map *dynamic_users, struct rt_caller *out);

RT_MUST_CHECK struct rt_error *rt_stray_refusal(const struct rt_caller *caller);

bool rt_peer_sees_all(int fd, gid_t admin_group);

/* The user that a key stands for. ENOENT means that there is none. */
RT_MUST_CHECK struct rt_error *rt_caller_of_user(const char *name, gid_t admin_group,
						 struct rt_caller *out);

bool rt_owner_equal(const struct rt_owner *a, const struct rt_owner *b);

static inline bool rt_caller_sees(const struct rt_caller *caller, const struct rt_owner *owner)
{
	return caller->sees_all || rt_owner_equal(&caller->owner, owner);
}

struct rt_owner_name {
	char text[RT_UNIT_BYTES];
};

/* The unit, the user's name, or else the number. */
struct rt_owner_name rt_owner_name(const struct rt_owner *owner);

/* Here and for a user, a name that is not known is tried in lower case too. */
RT_MUST_CHECK struct rt_error *rt_find_group(const char *name, gid_t *out);
