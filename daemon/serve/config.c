#include "serve/config.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <string.h>

#include "base/suggest.h"
#include "base/units.h"
#include "base/vector.h"
#include "serve/access.h"
#include "serve/wire/address.h"
#include "serve/wire/client.h"
#include "serve/wire/typed_lines.h"

enum {
	/* inih cuts a longer line. */
	MAX_LINE_BYTES = 197,
	MIN_SIZE = 64 << 10,
};

static struct rt_error *parse_text(const char *value, void *field)
{
	if (strlen(value) >= RT_CONFIG_TEXT_BYTES)
		return rt_error_new("it is longer than %d bytes", RT_CONFIG_TEXT_BYTES - 1);
	if (value[0] == '"' || value[0] == '\'')
		return rt_error_new("write it without quotes");
	if (value[0] == '~' || value[0] == '$')
		return rt_error_new("no shell expands '%s' here; write it out", value);
	memcpy(field, value, strlen(value) + 1);
	return NULL;
}

static struct rt_error *parse_path(const char *value, void *field)
{
	return *value ? parse_text(value, field) : rt_error_new("it needs a path");
}

static struct rt_error *parse_address(const char *value, void *field)
{
	struct rt_address address;
	if (*value)
		RT_TRY(rt_address_parse(value, &address));
	return parse_text(value, field);
}

static struct rt_error *parse_group(const char *value, void *field)
{
	*(gid_t *)field = (gid_t)-1;
	return *value ? rt_find_group(value, field) : NULL;
}

static struct rt_error *parse_space(const char *value, void *field)
{
	struct rt_space *space = field;
	*space = (struct rt_space){0};
	if (!strchr(value, '%'))
		return rt_parse_size(value, &space->bytes);
	char *rest;
	unsigned long percent = strtoul(value, &rest, 10);
	rest += strspn(rest, " \t");
	if (!isdigit((unsigned char)*value) || *rest != '%' || percent > 100)
		return rt_error_new("'%s' is not a share from 0%% to 100%%", value);
	space->percent = percent;
	rest += 1 + strspn(rest + 1, " \t");
	if (!*rest)
		return NULL;
	if (strncasecmp(rest, "up to ", strlen("up to ")) != 0)
		return rt_error_new("'%s' is not written as 10%%, 4G or 10%% up to 4G", value);
	RT_TRY(rt_parse_size(rest + strlen("up to "), &space->bytes));
	if (!percent || !space->bytes)
		*space = (struct rt_space){0};
	return NULL;
}

static struct rt_error *parse_quota(const char *value, void *field)
{
	RT_TRY(parse_space(value, field));
	const struct rt_space *space = field;
	if (!space->percent && space->bytes < MIN_SIZE)
		return rt_error_new("'%s' holds no trace; give a size such as 4G, or 100%%", value);
	return NULL;
}

static struct rt_error *parse_floor(const char *value, void *field)
{
	RT_TRY(parse_space(value, field));
	const struct rt_space *space = field;
	if (space->bytes && space->bytes < MIN_SIZE)
		return rt_error_new(
			"'%s' keeps next to nothing free; give a unit, as in 4G or 15%%, or 0",
			value);
	return NULL;
}

static struct rt_error *parse_duration(const char *value, void *field)
{
	return rt_parse_duration(value, field);
}

static struct rt_error *parse_period(const char *value, void *field)
{
	RT_TRY(rt_parse_duration(value, field));
	return *(uint64_t *)field ? NULL : rt_error_new("it must be more than 0");
}

static struct rt_error *parse_size(const char *value, void *field)
{
	RT_TRY(rt_parse_size(value, field));
	return *(uint64_t *)field >= MIN_SIZE ? NULL : rt_error_new("it must be at least 64K");
}

static struct rt_error *parse_count(const char *value, void *field)
{
	RT_TRY(rt_parse_count(value, field));
	return *(uint64_t *)field ? NULL : rt_error_new("it must be at least 1");
}

#define FIELD(name) offsetof(struct rt_config, name)

static const struct key {
	const char *name;
	struct rt_error *(*parse)(const char *value, void *field);
	size_t offset;
	const char *preset, *meaning;
} keys[] = {
	{"socket", parse_path, FIELD(socket), RT_DEFAULT_SOCKET,
	 "The local socket, unless systemd passes one. A change needs a restart."},
	{"store", parse_path, FIELD(store), "/var/lib/ringtrace",
	 "The directory of the traces. A change needs a restart."},
	{"listen", parse_address, FIELD(listen), "",
	 "HOST:PORT to serve enrolled keys on, over TLS. Empty: no network."},
	{"keys", parse_text, FIELD(keys), "",
	 "The list of enrolled keys, from this file's folder. Empty: 'keys' there, or else in the "
	 "store."},
	{"admin_group", parse_group, FIELD(admin_group), "",
	 "A group whose members see every trace, as root does."},
	{"quota", parse_quota, FIELD(quota), "10%",
	 "The disk that one user may fill: a size, or a share of the file system."},
	{"keep_free", parse_floor, FIELD(keep_free), "15% up to 4G",
	 "The disk that recordings leave free: a size, or a share of the file system."},
	{"max_age", parse_duration, FIELD(max_age_ns), "30d",
	 "How long an ended trace, or a segment of a running one, is kept. 0: for ever."},
	{"segment_size", parse_size, FIELD(segment_bytes), "8M",
	 "The most disk that a process is granted at a time; never above 1/16 of the quota."},
	{"max_connections", parse_count, FIELD(max_connections), "256",
	 "The connections that one user may have open."},
	{"max_recordings", parse_count, FIELD(max_recordings), "32",
	 "The recordings that one user may have running."},
	{"max_processes", parse_count, FIELD(max_processes), "4096",
	 "The processes that one user may have traced at once."},
	{"max_mapped", parse_size, FIELD(max_mapped_bytes), "64G",
	 "The sum of --ring-size over one user's processes that have calls to record, and of "
	 "--flight-memory."},
	{"client_timeout", parse_period, FIELD(client_timeout_ns), "30s",
	 "How long a client may take to send a request, or to read more of an answer."},
	{"grace", parse_period, FIELD(grace_ns), "60s",
	 "How long a recording goes on while the daemon is down."},
};

struct reading {
	struct rt_config *config;
	unsigned line, set_at[RT_COUNT(keys)];
	struct rt_error *err;
};

static struct rt_error *find_key(const char *name, const struct key **out)
{
	struct rt_suggestions near = {.typed = name};
	for (*out = keys; *out < keys + RT_COUNT(keys); ++*out) {
		if (strcasecmp(name, (*out)->name) == 0)
			return NULL;
		rt_suggestions_consider(&near, (*out)->name);
	}
	return rt_suggestions_advise(&near, rt_error_new("unknown key '%s'", name),
				     "'ringtraced --defaults' lists the keys");
}

static struct rt_error *set(struct rt_config *config, const struct key *key, const char *value)
{
	struct rt_error *err = key->parse(value, (char *)config + key->offset);
	return err ? rt_error_wrap(err, "%s", key->name) : NULL;
}

static struct rt_error * override(struct rt_config *config, const char *key, const char *value)
{
	if (!value)
		return NULL;
	const struct key *found;
	RT_TRY(find_key(key, &found));
	return set(config, found, value);
}

static struct rt_error *set_once(struct reading *reading, const char *name, const char *value)
{
	const struct key *key;
	RT_TRY(find_key(name, &key));
	unsigned *set_at = &reading->set_at[key - keys];
	if (*set_at)
		return rt_error_new("%s: it is set on line %u too; keep one", key->name, *set_at);
	*set_at = reading->line;
	return set(reading->config, key, value);
}

static int on_pair(void *context, const char *section, const char *name, const char *value)
{
	(void)section;
	struct reading *reading = context;
	reading->err = set_once(reading, name, value);
	return 1;
}

static struct rt_error *on_line(void *context, char *line, unsigned number)
{
	struct reading *reading = context;
	reading->line = number;
	if (strlen(line) > MAX_LINE_BYTES)
		return rt_error_new("%.*s: the line is longer than %d bytes",
				    (int)strcspn(line, " \t="), line, MAX_LINE_BYTES);
	if (line[0] == '[')
		return rt_error_new("%s: this file has no sections; remove the line", line);
	if (ini_parse_string(line, on_pair, reading) != 0)
		return rt_error_new("'%s' is not KEY = VALUE", line);
	return reading->err;
}

/* Never by the current directory, which is not the same for the daemon and for --enrol. */
static struct rt_error *place_keys(struct rt_config *config, const char *file)
{
	const char *directory = file ?: config->store;
	int length = (int)(file ? basename(file) - file : (ptrdiff_t)strlen(directory));
	char path[sizeof(config->keys)];
	if ((size_t)snprintf(path, sizeof(path), "%.*s%s%s", length, directory, file ? "" : "/",
			     *config->keys ? config->keys : "keys") >= sizeof(path))
		return rt_error_new("the path %s is too long", directory);
	memcpy(config->keys, path, strlen(path) + 1);
	return NULL;
}

struct rt_error *rt_config_load(const struct rt_config_source *source, struct rt_config *out)
{
	const char *file = source->file;
	if (!file && !source->store && (access(RT_DEFAULT_CONFIG, F_OK) == 0 || errno != ENOENT))
		file = RT_DEFAULT_CONFIG;
	*out = (struct rt_config){0};
	for (size_t i = 0; i < RT_COUNT(keys); i++)
		RT_TRY(set(out, &keys[i], keys[i].preset));
	if (file)
		RT_TRY(rt_read_typed_lines(file, on_line, &(struct reading){.config = out}));
	RT_TRY(override(out, "socket", source->socket));
	RT_TRY(override(out, "store", source->store));
	RT_TRY(override(out, "listen", source->listen));
	return *out->keys == '/' ? NULL : place_keys(out, file);
}

void rt_config_describe(FILE *out)
{
	for (size_t i = 0; i < RT_COUNT(keys); i++)
		fprintf(out, "%s# %s\n#%s =%s%s\n", i ? "\n" : "", keys[i].meaning, keys[i].name,
			*keys[i].preset ? " " : "", keys[i].preset);
}
