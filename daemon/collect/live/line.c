#include "collect/live/line.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/fd_passing.h"
#include "trace/read/frame_reader.h"
#include "trace/write/frame_writer.h"

/* Moves all the bytes, in the direction of `event`. */
static struct rt_error *transfer(int fd, short event, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		char *rest = (char *)bytes + done;
		ssize_t moved = event == POLLIN ? recv(fd, rest, size - done, MSG_DONTWAIT)
						: rt_send_with_fd(fd, rest, size - done, -1);
		if (moved > 0)
			done += moved;
		else if (moved == 0 || errno != EAGAIN)
			return rt_error_coded(ECONNRESET, "the other end has gone");
		else if (!poll(&(struct pollfd){.fd = fd, .events = event}, 1, RT_LINE_PATIENCE_MS))
			return rt_error_coded(ETIMEDOUT, "the other end has been silent for %d s",
					      RT_LINE_PATIENCE_MS / 1000);
	}
	return NULL;
}

struct rt_error *rt_line_write(int fd, const void *bytes, size_t size)
{
	return transfer(fd, POLLOUT, (void *)bytes, size);
}

struct rt_error *rt_line_read(int fd, void *bytes, size_t size)
{
	return transfer(fd, POLLIN, bytes, size);
}

struct rt_error *rt_line_send(int fd, const ProtobufCMessage *message)
{
	struct rt_frames frame = {0};
	struct rt_error *err = rt_frames_add(&frame, RT__MESSAGE_TYPE__MESSAGE_NONE, message);
	if (!err)
		err = transfer(fd, POLLOUT, frame.bytes.items, frame.bytes.count);
	rt_vector_free(&frame.bytes);
	return err;
}

struct rt_error *rt_line_receive(int fd, const ProtobufCMessageDescriptor *type, size_t most_bytes,
				 void *out)
{
	struct rt_frame_header header;
	RT_TRY(transfer(fd, POLLIN, &header, sizeof(header)));
	if (header.size > most_bytes)
		return rt_error_coded(EMSGSIZE, "a message of %u bytes is past the limit of %zu",
				      header.size, most_bytes);
	RT_CLEANUP(rt_free) uint8_t *bytes = malloc(header.size + 1UL);
	if (!bytes)
		return rt_error_no_memory();
	RT_TRY(transfer(fd, POLLIN, bytes, header.size));
	if (header.checksum != rt_frame_checksum(&header, bytes))
		return rt_error_coded(EBADMSG, "a message has a wrong checksum");
	return rt_message_unpack(type, bytes, header.size, out);
}
