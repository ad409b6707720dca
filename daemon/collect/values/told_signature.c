#include "collect/values/told_signature.h"

#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/ring_reader.h"

struct rt_error *rt_told_signature_read(const struct rt_ring *ring, uint32_t offset,
					struct rt_told_signature *out)
{
	struct rt_ring_text text = {.offset = offset + sizeof(text.size)};
	if (!offset || (uint64_t)offset + sizeof(text.size) > ring->geometry.text_bytes)
		return NULL;
	memcpy(&text.size, ring->text + offset, sizeof(text.size));
	size_t size;
	RT_CLEANUP(rt_free)
	char *copy = rt_ring_copy_text(ring, &text, RT_MAX_TOLD_SIGNATURE_BYTES, &size);
	if (!copy)
		return rt_error_no_memory();

	const char *end = copy + size;
	struct rt_told_entry entry;
	for (const char *at = copy; (size_t)(end - at) > sizeof(entry);) {
		memcpy(&entry, at, sizeof(entry));
		const char *name = at + sizeof(entry), *type = MIN(name + strlen(name) + 1, end);
		at = name + MIN(entry.text_bytes, (size_t)(end - name));
		rt_parameters *list = &out->signature.parts[entry.part % RT_VALUE_PARTS];
		size_t most = entry.part == RT_ARGUMENTS ? RT_MAX_PARAMETERS : 1;
		if (entry.is_enumerator && list->count)
			RT_TRY(rt_parameters_add_enumerator(list, name, entry.value));
		if (entry.is_enumerator || list->count == most)
			continue;
		out->lanes[entry.part % RT_VALUE_PARTS][list->count] = MIN(entry.value, 2);
		RT_TRY(rt_parameters_add(list, name, type, entry.kind, entry.size));
	}
	return NULL;
}
