/*
 * Where a running recording answers inquiries. Each client has a thread of its own, so a handler
 * may wait. To add an inquiry, add a row to the table in desk.c.
 */
#pragma once

#include "collect/live/line.h"
#include "collect/recording.h"

/* In the abstract namespace. The recorder's PID follows, then a dash and random digits. */
#define RT_DESK_NAME "@ringtrace-desk-"

/* One inquiry being answered. All of it is borrowed until the handler returns. */
struct rt_interview {
	struct rt_recording_state *recording;
	const Rt__Inquiry *inquiry;
	int fd;
};

/* It sends its answers with rt_line_send(), or returns an error, which goes as a failure. */
typedef struct rt_error *rt_inquiry_handler(const struct rt_interview *interview);

/* An answer of the kind `KIND`, whose `member` is `message`. */
#define RT_ANSWER(KIND, member, message, is_more)                                           \
	(&(Rt__Answer){PROTOBUF_C_MESSAGE_INIT(&rt__answer__descriptor), .more = (is_more), \
		       .kind_case = RT__ANSWER__KIND_##KIND, .member = (message)}           \
		  .base)

/* Zero it, and set the first two fields. For the thread that drives the collector. */
struct rt_desk {
	struct rt_recording_state *recording;
	/* -1 if clients come through the daemon. */
	int listener;
	RT_VECTOR(struct rt_desk_client *) clients;
	bool is_closing;
	/* It could not take a client, as for want of a descriptor. */
	bool is_stuck;
};

/* Gives the desk a socket of its own, on which only this user and root are served. */
RT_MUST_CHECK struct rt_error *rt_desk_listen(struct rt_desk *desk);

/* Takes the connection of a client whose rights have been checked; -1 if it did not arrive. */
void rt_desk_adopt(struct rt_desk *desk, int connection);

/* Takes in new clients, and lets go of those that have left. */
void rt_desk_dispatch(struct rt_desk *desk);

/* Takes no more inquiries. True once all are answered; until then the collector will be woken. */
bool rt_desk_finish(struct rt_desk *desk);
