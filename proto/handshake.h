/*
 * How an agent reaches the collector. It connects to a SOCK_STREAM Unix socket without
 * blocking, sends one message with at most one descriptor, and closes both. Nothing comes back, but
 * to an agent that was told to patch.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "proto/ring.h"

/* The socket's path, or "@name" in the abstract namespace. */
#define RT_SOCKET_VARIABLE "RINGTRACE_SOCKET"
/*
 * "key=decimal,...". An agent skips keys that it does not know.
 *   ticket  repeated in each message; it names the recording and admits the sender to it.
 *           Without one the process is a service, and the daemon finds it a recording
 *   uid     whom the socket must belong to, if not to root or to the process's own user
 *   ring    bytes that may wait for the collector
 *   wait    1: wait on a full ring while the collector lives; 0: wait 10 ms, then drop
 *   cycles  1: time is the cycle counter; 0: CLOCK_MONOTONIC
 *   values  1: some functions' arguments are wanted
 *   vetted  if the process has this many seccomp filters, they allow process_vm_readv
 *   patches 1: ask the collector, for each module, whether to patch it
 *   launcher  a PID. Its child asks so for its executable, unless it has hooks or is .NET
 *   device, inode  and so does any other process that runs this file
 *   no_waits  1: the runtime's pauses are not wanted
 *   switches  1: send the events of proto/switches.h, and make this 0 for later programs
 */
#define RT_SETTINGS_VARIABLE "RINGTRACE_SETTINGS"
#define RT_SWITCHES_SETTING "switches"
/* Written over its first letter by an agent whose successors must not even try. */
#define RT_SETTINGS_WITHDRAWN '!'

/*
 * For a service: the flight recording that it asks of the daemon. An agent does not read the text,
 * but sends it after its RT_GREETING_PROCESS, in the same message.
 */
#define RT_FLIGHT_VARIABLE "RINGTRACE_FLIGHT"

/*
 * The name of a ring's memfd. If the recording was attached, a dash and its ticket in 16
 * hexadecimal digits follow. Between recordings, an empty ring with another name keeps the place.
 */
#define RT_RING_NAME "ringtrace"
#define RT_IDLE_RING_NAME RT_RING_NAME "-idle"

/* What CORECLR_PROFILER must be for the runtime to load the CLR agent. */
#define RT_PROFILER_CLSID "{7B1E5A52-6C0D-4F3B-9A57-52494E475452}"

enum {
	RT_HANDSHAKE_MAGIC = 0x52547267,
	RT_RING_VERSION = 1,
	RT_DEFAULT_RING_BYTES = 32 << 20,
	RT_MIN_RING_BYTES = 1 << 10,
};

/* A collector refuses a ring with a feature that it does not know. */
enum {
	RT_FEATURE_CYCLE_COUNTER = 1,
	/* The recording began in a running program, so calls may be under way. */
	RT_FEATURE_ATTACHED = 2,
	/* Its writers wait on a full ring, so a smaller one loses nothing. */
	RT_FEATURE_WAITS = 1 << 4,
	/* Its text area begins with the plans of proto/values.h. */
	RT_FEATURE_PLANS = 1 << 8,
	RT_KNOWN_FEATURES = RT_FEATURE_PLANS | RT_FEATURE_WAITS | RT_FEATURE_CYCLE_COUNTER |
			    RT_FEATURE_ATTACHED,
};

enum rt_greeting_type {
	/* A process begins. The descriptor is its ring, unless there is an `error`. */
	RT_GREETING_PROCESS = 1,
	/* The descriptor is a module's file, sent before any site names it. */
	RT_GREETING_MODULE = 2,
	/* From `record --daemon`. The descriptor is a socket: see proto/control.proto. */
	RT_GREETING_LAUNCHER = 3,
	/* The descriptor is a module's file, and this one gets an answer: see proto/stubs.h. */
	RT_GREETING_PATCH = 4,
	/* The descriptor is a perf event: see proto/switches.h. */
	RT_GREETING_SWITCHES = 5,
};

/* The fields up to `ticket` stay where they are in every version. */
struct rt_greeting {
	uint32_t magic;
	uint16_t version;
	uint16_t type;
	uint64_t ticket;

	uint32_t features;
	/* The errno value that kept the agent from making a ring. */
	uint32_t error;
	/* As the process sees them, in its own namespace. */
	uint32_t pid, parent_pid;
	uint64_t start_ticks;
	/* Names this ring to its forked children, and the ring and RT_NOTE_FORK that it came from.
	 */
	uint64_t ring_id, parent_ring_id, fork_serial;
	struct rt_ring_geometry geometry;
	struct rt_usage began;
	/* What a recording that this process begins is called. It need not end with a NUL. */
	char program[32];
};

enum {
	RT_MOST_FLIGHT_BYTES = 1024
};

/* The text need not be sent with its NUL, or at all. */
struct rt_service_greeting {
	struct rt_greeting greeting;
	char flight[RT_MOST_FLIGHT_BYTES];
};

/* A ring's id ends with its process's PID. */
enum {
	RT_RING_ID_PID_BITS = 22
};

/* Gives the address's length, or 0 if the name is too long. */
static inline socklen_t rt_socket_address(const char *name, struct sockaddr_un *address)
{
	size_t length = strlen(name);
	if (length >= sizeof(address->sun_path))
		return 0;
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	memcpy(address->sun_path, name, length + 1);
	if (name[0] == '@')
		address->sun_path[0] = '\0';
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

static inline struct rt_file_identity rt_file_identity_of(const struct stat *file)
{
	return (struct rt_file_identity){
		.device = file->st_dev,
		.inode = file->st_ino,
		.size = (uint64_t)file->st_size,
		.modified_ns = (uint64_t)file->st_mtim.tv_sec * 1000000000 + file->st_mtim.tv_nsec,
	};
}
