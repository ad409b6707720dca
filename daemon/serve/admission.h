/* Finds out who each new connection is, and lets it in, hands it to a recording, or refuses it. */
#pragma once

#include "serve/connection_state.h"
#include "serve/enrolment.h"

struct rt_admission {
	struct rt_service *service;
	/* Whoever sets these keeps them: `host` is open before any TCP connection arrives. */
	struct rt_identity host;
	rt_enrolled_keys keys;
	/* Connections whose user is known, and those still in their handshake. Oldest first. */
	struct rt_connection_list known, strangers;
	struct rt_map dynamic_users;
	uint64_t complained_ns;
};

void rt_admission_init(struct rt_admission *admission, struct rt_service *service);

/* Takes `fd`, which does not block. */
void rt_admit(struct rt_admission *admission, int fd, bool over_network);

/* Hands on the agents that were silent when let in, and speak by `deadline_ns`. */
void rt_admission_catch_up(struct rt_admission *admission, uint64_t deadline_ns);

/* Applies a new config and key list to the connections that are open. */
void rt_admission_review(struct rt_admission *admission);

/* Closes every connection without telling its holder, whose recording is to go on. */
void rt_admission_close(struct rt_admission *admission);
