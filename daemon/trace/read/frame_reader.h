/* Reads the frames of one trace file, and trusts none of them. */
#pragma once

#include <errno.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "trace/format.h"

/* The rt_error_code() of errors that are about the bytes, where a reader goes on with the rest. */
enum {
	RT_BYTES_CUT = ENODATA,
	RT_BYTES_DAMAGED = EBADMSG,
	RT_BYTES_FOREIGN = EMEDIUMTYPE,
};

RT_NEW_ERROR struct rt_error *rt_error_damaged(void);

/* A zeroed reader has no file. */
struct rt_frame_reader {
	/* Borrowed. NULL while no file is open. */
	const char *path;
	int fd;
	uint64_t size;
	/* The bytes last read, which began at `window_offset`. */
	RT_VECTOR(uint8_t) window;
	uint64_t window_offset;
};

/* Moves the reader to another file. */
RT_MUST_CHECK struct rt_error *rt_frame_reader_open(struct rt_frame_reader *reader,
						    const char *path);
void rt_frame_reader_close(struct rt_frame_reader *reader);

/* Checks that the file is a trace, of a version and with features that can be read. */
RT_MUST_CHECK struct rt_error *rt_read_file_header(struct rt_frame_reader *reader);

/* Reads the header of the frame at `offset`, and checks that all of the frame is in the file. */
RT_MUST_CHECK struct rt_error *rt_read_frame_header(struct rt_frame_reader *reader, uint64_t offset,
						    struct rt_frame_header *header);

/*
 * Checks that frame's checksum and, if there is a `descriptor`, unpacks it. The caller frees
 * *message with rt_message_free().
 */
RT_MUST_CHECK struct rt_error *rt_read_message(struct rt_frame_reader *reader, uint64_t offset,
					       const struct rt_frame_header *header,
					       const ProtobufCMessageDescriptor *descriptor,
					       ProtobufCMessage **message);

/* Takes memory only in proportion to `size`, whatever the bytes are. */
RT_MUST_CHECK struct rt_error *rt_message_unpack(const ProtobufCMessageDescriptor *descriptor,
						 const uint8_t *bytes, size_t size,
						 ProtobufCMessage **message);

void rt_message_free(ProtobufCMessage *message);
RT_DEFINE_CLEANUP(ProtobufCMessage, rt_message_free)
