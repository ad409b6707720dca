#include "agent-native/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/handshake.h"

struct rt_settings rt_settings;

static const struct {
	const char *prefix;
	uint64_t *value;
} keys[] = {
	{"no_waits=", &rt_settings.no_waits},
	{"ticket=", &rt_settings.ticket},
	{"uid=", &rt_settings.collector_uid},
	{"ring=", &rt_settings.ring_bytes},
	{"wait=", &rt_settings.waits},
	{"cycles=", &rt_settings.cycle_counter},
	{"stacks=", &rt_settings.takes_stacks},
	{"values=", &rt_settings.takes_values},
	{"vetted=", &rt_settings.vetted_filters},
	{"patches=", &rt_settings.patches},
	{"launcher=", &rt_settings.launcher},
	{"device=", &rt_settings.named_device},
	{"inode=", &rt_settings.named_inode},
};

static void read_setting(const char *text)
{
	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		size_t length = strlen(keys[i].prefix);
		if (strncmp(text, keys[i].prefix, length) == 0)
			*keys[i].value = strtoull(text + length, NULL, 10);
	}
}

bool rt_settings_read(void)
{
	if (rt_settings.address_length)
		return true;
	/* secure_getenv: a setuid program is never traced. */
	const char *socket_name = secure_getenv(RT_SOCKET_VARIABLE);
	const char *text = secure_getenv(RT_SETTINGS_VARIABLE);
	if (!socket_name || !text || *text == RT_SETTINGS_WITHDRAWN ||
	    !rt_settings_parse(socket_name, text))
		return false;
	if (!rt_settings.ticket)
		strncpy(rt_settings.flight, secure_getenv(RT_FLIGHT_VARIABLE) ?: "",
			sizeof(rt_settings.flight) - 1);
	return true;
}

bool rt_settings_parse(const char *socket_name, const char *text)
{
	rt_settings = (struct rt_settings){.ring_bytes = RT_DEFAULT_RING_BYTES};
	while (*text) {
		read_setting(text);
		text += strcspn(text, ",");
		text += *text == ',';
	}
	rt_settings.ring_bytes =
		MIN(MAX(rt_settings.ring_bytes, RT_MIN_RING_BYTES), RT_MAX_BACKLOG_BYTES);
	rt_settings.address_length = rt_socket_address(socket_name, &rt_settings.address);
	return rt_settings.address_length != 0;
}
