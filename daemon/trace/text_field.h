/* Text for a `bytes` field of a message, which borrows it. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <string.h>

static inline ProtobufCBinaryData rt_text_field(const char *text)
{
	return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}
