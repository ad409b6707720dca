#include "serve/enrolment.h"

#include <errno.h>

#include "base/cleanup.h"
#include "serve/log.h"
#include "serve/wire/key_list.h"

const struct rt_enrolled_key *rt_enrolled_find(const rt_enrolled_keys *keys,
					       const struct rt_key *key)
{
	RT_VECTOR_EACH (enrolled, keys) {
		if (rt_key_equal(&enrolled->key, key))
			return enrolled;
	}
	return NULL;
}

static struct rt_error *add_key(const struct rt_config *config, const struct rt_listed_key *listed,
				rt_enrolled_keys *keys)
{
	struct rt_enrolled_key enrolled = {.key = listed->key, .line = listed->line};
	RT_TRY(rt_caller_of_user(listed->name, config->admin_group, &enrolled.caller));
	const struct rt_enrolled_key *earlier = rt_enrolled_find(keys, &listed->key);
	if (earlier && !rt_owner_equal(&earlier->caller.owner, &enrolled.caller.owner))
		return rt_error_new("line %u gives this key to another user; keep one",
				    earlier->line);
	return RT_VECTOR_PUSH(keys, enrolled);
}

struct rt_error *rt_enrolled_read(const struct rt_config *config, rt_enrolled_keys *keys)
{
	RT_CLEANUP(rt_key_list_free) rt_key_list list = {0};
	RT_TRY(rt_key_list_read(config->keys, &list));
	RT_CLEANUP(rt_vector_free) rt_enrolled_keys fresh = {0};
	RT_VECTOR_EACH (listed, &list) {
		struct rt_error *err = add_key(config, listed, &fresh);
		if (!err)
			continue;
		err = rt_error_wrap(err, "%s:%u", config->keys, listed->line);
		if (rt_error_code(err) != ENOENT)
			return err;
		rt_log_error(LOG_WARNING, rt_error_advise(err, "the key is not accepted"));
	}
	rt_enrolled_keys old = *keys;
	*keys = fresh;
	fresh = old;
	return NULL;
}

struct rt_error *rt_host_identity_open(const struct rt_config *config, bool create,
				       struct rt_identity *out)
{
	char path[RT_CONFIG_TEXT_BYTES + sizeof("/host.key")];
	snprintf(path, sizeof(path), "%s/host.key", config->store);
	return rt_identity_open(out, path, create);
}

static struct rt_error *check_host_key(const struct rt_config *config, const char *text)
{
	struct rt_key pinned;
	RT_TRY(rt_key_parse(text, &pinned));
	RT_CLEANUP(rt_identity_close) struct rt_identity host = {0};
	struct rt_error *err = rt_host_identity_open(config, false, &host);
	if (err)
		return rt_error_advise(err,
				       "run this as root, with the daemon's --config or --store");
	if (!rt_key_equal(&pinned, &host.key))
		return rt_error_new(
			"this host's key is %s, so the developer reached another host, or "
			"someone in between; they should remove it from their "
			"~/.config/ringtrace/hosts, and enrol again",
			rt_key_format(&host.key).text);
	return NULL;
}

struct rt_error *rt_enrol(const struct rt_config *config, const char *user, const char *key,
			  const char *host_key)
{
	struct rt_enrolled_key fresh;
	RT_TRY(rt_key_parse(key, &fresh.key));
	RT_TRY(rt_caller_of_user(user, config->admin_group, &fresh.caller));
	RT_TRY(check_host_key(config, host_key));
	RT_CLEANUP(rt_vector_free) rt_enrolled_keys keys = {0};
	RT_TRY(rt_enrolled_read(config, &keys));
	const struct rt_enrolled_key *known = rt_enrolled_find(&keys, &fresh.key);
	if (!known)
		return rt_key_list_append(config->keys, user, &fresh.key);
	if (!rt_owner_equal(&known->caller.owner, &fresh.caller.owner))
		return rt_error_new("%s:%u gives this key to %s; remove that line first",
				    config->keys, known->line,
				    rt_owner_name(&known->caller.owner).text);
	return NULL;
}
