/*
 * How ringtrace gives orders to the CLR agent, which stays in a process once it has arrived. The
 * agent listens on a SOCK_SEQPACKET socket beside the runtime's diagnostics socket, with the same
 * mode 0600. A connection carries one request, and replies up to one of kind RT_REPLY_DONE.
 */
#pragma once

#include <stdint.h>

#include "proto/choice.h"

/* Takes the inode of the process's PID namespace, and its id there. */
#define RT_CONTROL_SOCKET_FORMAT "ringtrace-clr-%lu-%d-socket"

enum {
	RT_CONTROL_VERSION = 1,
	RT_MOST_HOLD_MS = 500,
	RT_MOST_LOAD_SECONDS = 3,
};

enum rt_control_order {
	/* Tell each name that `choice` is held against, and change nothing. */
	RT_ORDER_SURVEY = 1,
	/* Start a recording, as rt_agent_attach() does. */
	RT_ORDER_START = 2,
	/* Give the chosen methods probes, until that recording ends. */
	RT_ORDER_INSTRUMENT = 3,
	/* If the recording has ended, put the methods back before replying. */
	RT_ORDER_SETTLE = 4,
	/*
	 * Suspend managed code and walk its stacks. After RT_REPLY_DONE the agent lets it go on
	 * when the client shuts its side down, or after RT_MOST_HOLD_MS, and then sends each frame.
	 */
	RT_ORDER_STACKS = 5,
};

/* The texts are as the variables of proto/handshake.h and proto/choice.h. */
struct rt_control_request {
	uint32_t version;
	uint32_t order;
	char socket_name[128];
	char settings[256];
	char choice[RT_MAX_CHOICE_BYTES];
};

enum {
	RT_REPLY_DONE = 0
};

/* It ends with the NUL of `name`. */
struct rt_control_reply {
	/* RT_REPLY_DONE, RT_REMARK_FUNCTION_SEEN or RT_REMARK_MODULE_SEEN. */
	uint32_t kind;
	/*
	 * An errno value. ENOTSUP: the runtime does not recompile. EPROTO: another version.
	 * EINPROGRESS: the program was loading an assembly for RT_MOST_LOAD_SECONDS.
	 */
	int32_t error;
	char name[RT_MAX_NAME_BYTES];
};

/* Those with the same `code` come together. One with no `tid` comes last. */
struct rt_control_frame {
	/* The innermost frame has depth 0. */
	uint32_t tid, depth;
	/* `code` is within the instruction that the frame stands at, so before a return address. */
	uint64_t code, stack_pointer, frame_pointer;
	/* The token is 0 where a run of native frames begins. UINT32_MAX is an unknown offset. */
	uint32_t token, il_offset;
	uint8_t mvid[16];
	/* The method's name and its assembly's path. The message ends with the second NUL. */
	char texts[2 * RT_MAX_NAME_BYTES + 8];
};
