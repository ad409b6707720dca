#include "trace/format.h"

#include <xxhash.h>

uint32_t rt_frame_checksum(const struct rt_frame_header *header, const void *message)
{
	uint64_t seed = header->size | (uint64_t)header->type << 32 | (uint64_t)header->flags << 48;
	return (uint32_t)XXH3_64bits_withSeed(message, header->size, seed);
}
