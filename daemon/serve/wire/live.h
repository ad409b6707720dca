/* A client's line to a running recording: a local `record` or `attach`, or one of ringtraced's. */
#pragma once

#include <sys/types.h>

#include "collect/live/line.h"
#include "serve/wire/framing.h"
#include "serve/wire/names.h"

/* Set `fd` to -1. */
struct rt_live {
	int fd;
	/* Empty unless it is ringtraced's. */
	char id[RT_ID_BYTES];
};

/*
 * `name` is a trace's ID, or the PID of a traced process or of a local recorder. The error's code
 * is EINVAL if it is neither, and ENOENT if there is such a process and no recording of it is
 * found.
 */
RT_MUST_CHECK struct rt_error *rt_live_open(const char *name, struct rt_live *live);
void rt_live_close(struct rt_live *live);

/*
 * Sends the inquiry, and gives its first answer, which the caller frees with rt_wire_free(). A
 * failure becomes the error. Once the recording has ended, the error's code is ECONNRESET.
 */
RT_MUST_CHECK struct rt_error *rt_live_ask(const struct rt_live *live, const Rt__Inquiry *inquiry,
					   Rt__Answer **answer);

/* While `(*answer)->more`: frees it, and gives the next. */
RT_MUST_CHECK struct rt_error *rt_live_next(const struct rt_live *live, Rt__Answer **answer);

RT_MUST_CHECK struct rt_error *rt_live_has_process(const struct rt_live *live, pid_t pid,
						   bool *out);

/* An inquiry of the kind `KIND`, whose `member` is `message`. */
#define RT_INQUIRY(KIND, member, message)                                  \
	(&(Rt__Inquiry){PROTOBUF_C_MESSAGE_INIT(&rt__inquiry__descriptor), \
			.kind_case = RT__INQUIRY__KIND_##KIND, .member = (message)})
