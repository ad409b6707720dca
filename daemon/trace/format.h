/* The layout of a trace on disk, around the messages of trace.proto. All is little-endian. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * A trace is a directory: this file, and segments named "<process id>.<segment>.rtrace". All have
 * the same framing, and a segment opens alone. The segments of process 0 hold the Rows.
 */
#define RT_RECORDING_FILE "recording"
#define RT_SEGMENT_SUFFIX ".rtrace"

#define RT_TRACE_MAGIC "RNGTRACE"

enum {
	RT_TRACE_VERSION = 1,
	/* Of a process that may have untimed events. */
	RT_TRACE_FEATURE_UNTIMED = 1,
	/* Of a process that has summaries in place of blocks. */
	RT_TRACE_FEATURE_SUMMARY = 2,
	/* The bits of `required_features` that this version understands. */
	RT_TRACE_KNOWN_FEATURES = RT_TRACE_FEATURE_UNTIMED | RT_TRACE_FEATURE_SUMMARY,
	RT_MAX_MESSAGE_BYTES = 256 << 20,
	RT_MAX_BLOCK_OPS = 1 << 24,
	RT_MAX_DEPTH = 1 << 21,
	RT_MAX_FUNCTIONS = 1 << 24,
	/* Where files go by number, segment 0 of process 0 is the `recording` file. */
	RT_FIRST_ROWS_SEGMENT = 1,
};

struct rt_file_header {
	char magic[8];
	uint32_t version;
	uint32_t required_features;
};

enum {
	/* A reader that does not know the frame's type must refuse the file. */
	RT_FRAME_REQUIRED = 1,
};

/* Followed by `size` bytes of one protobuf message. */
struct rt_frame_header {
	uint32_t size;
	uint16_t type; /* Rt__MessageType */
	uint16_t flags;
	uint32_t checksum;
};

/* Covers the header's other fields and the message. */
uint32_t rt_frame_checksum(const struct rt_frame_header *header, const void *message);
