#include "serve/wire/framing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "trace/read/frame_reader.h"

struct rt_error *rt_wire_pack(const ProtobufCMessage *message, uint8_t **bytes, size_t *size)
{
	uint32_t length = protobuf_c_message_get_packed_size(message);
	*size = RT_PREFIX_BYTES + (size_t)length;
	*bytes = malloc(*size);
	if (!*bytes)
		return rt_error_no_memory();
	memcpy(*bytes, &length, RT_PREFIX_BYTES);
	protobuf_c_message_pack(message, *bytes + RT_PREFIX_BYTES);
	return NULL;
}

struct rt_error *rt_wire_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *bytes,
				size_t size, void *out)
{
	struct rt_error *err = rt_message_unpack(type, bytes, size, out);
	if (!err || rt_error_code(err) != RT_BYTES_DAMAGED)
		return err;
	rt_error_free(err);
	return rt_error_coded(EBADMSG, "the message is not a well-formed %s", type->short_name);
}

void rt_wire_free(void *slot)
{
	rt_message_free_at(slot);
}
