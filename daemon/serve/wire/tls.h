/*
 * TLS 1.3 between two Ed25519 keys, each of which the other end knows. It is a module that is
 * loaded at first use, so that nothing else waits for OpenSSL to be linked or pays for its memory.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum {
	RT_KEY_BYTES = 32
};

/* A public key. */
struct rt_key {
	uint8_t bytes[RT_KEY_BYTES];
};

struct rt_tls_identity;
struct rt_tls_session;

/* The peer has yet to prove that it holds `key`: it has once the handshake is complete. */
typedef bool rt_key_judge(void *context, const struct rt_key *key);

struct rt_tls {
	/* Reads the private key at `path`. With `create`, one is made if there is none. */
	struct rt_error *(*open)(const char *path, bool create, struct rt_key *key,
				 struct rt_tls_identity **out);
	void (*close)(struct rt_tls_identity *identity);

	/* NULL means out of memory. The caller keeps `fd`. */
	struct rt_tls_session *(*begin)(struct rt_tls_identity *identity, int fd, bool as_server,
					rt_key_judge *judge, void *context);
	void (*end)(struct rt_tls_session *session);

	/*
	 * As read() and write(); a complete handshake gives 1. With EAGAIN, *awaited is POLLIN or
	 * POLLOUT. EKEYREJECTED means that the peer refused our key.
	 */
	ssize_t (*handshake)(struct rt_tls_session *session, uint32_t *awaited);
	ssize_t (*read)(struct rt_tls_session *session, void *bytes, size_t size,
			uint32_t *awaited);
	ssize_t (*write)(struct rt_tls_session *session, const void *bytes, size_t size,
			 uint32_t *awaited);
};

/* The module's one export. */
extern const struct rt_tls rt_tls_module;
