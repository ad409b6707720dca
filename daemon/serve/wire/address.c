#include "serve/wire/address.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool is_host(const char *host, size_t length, const char *marks)
{
	for (size_t i = 0; i < length; i++) {
		if (!isalnum((unsigned char)host[i]) && !strchr(marks, host[i]))
			return false;
	}
	return length > 0;
}

struct rt_error *rt_address_parse(const char *text, struct rt_address *out)
{
	const char *colon = strrchr(text, ':');
	const char *port = colon ? colon + 1 : "";
	size_t length = colon ? (size_t)(colon - text) : 0;
	bool bracketed = length > 2 && text[0] == '[' && text[length - 1] == ']';
	const char *host = text + bracketed;
	length -= bracketed ? 2 : 0;
	char *end;
	unsigned long number = strtoul(port, &end, 10);
	if (length >= sizeof(out->host) || !is_host(host, length, bracketed ? ".:%" : ".-_") ||
	    !isdigit((unsigned char)*port) || *end || number > UINT16_MAX)
		return rt_error_new("'%s' is not HOST:PORT, such as build1:7447 or [::1]:7447",
				    text);
	snprintf(out->host, sizeof(out->host), "%.*s", (int)length, host);
	snprintf(out->port, sizeof(out->port), "%lu", number);
	return NULL;
}

struct rt_error *rt_address_resolve(const char *text, struct addrinfo **out)
{
	struct rt_address address;
	RT_TRY(rt_address_parse(text, &address));
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	int failure = getaddrinfo(address.host, address.port, &hints, out);
	if (failure)
		return rt_error_coded(failure == EAI_AGAIN ? EAGAIN : 0,
				      "cannot find the host '%s': %s", address.host,
				      gai_strerror(failure));
	return NULL;
}
