#include "agent-clr/description.h"

#include <sys/param.h>

#include "agent-clr/origin.h"
#include "agent-native/managed.h"

/* Offsets in a PE file's DOS header, COFF header and section headers. */
enum {
	COFF_POSITION = 60,
	SECTION_COUNT = 6,
	OPTIONAL_HEADER_SIZE = 20,
	OPTIONAL_HEADER = 24,
	STORED_SIZE = 16,
	STORED_POSITION = 20,
	SECTION_HEADER_BYTES = 40,
};

static size_t number_at(const uint8_t *bytes, size_t width)
{
	uint32_t number = 0;
	memcpy(&number, bytes, width);
	return number;
}

/* The runtime has checked that the sections lie within it. */
static size_t size_of_image(const uint8_t *image)
{
	const uint8_t *coff = image + number_at(image + COFF_POSITION, 4);
	const uint8_t *section = coff + OPTIONAL_HEADER + number_at(coff + OPTIONAL_HEADER_SIZE, 2);
	size_t size = 0;
	for (size_t left = number_at(coff + SECTION_COUNT, 2); left--;
	     section += SECTION_HEADER_BYTES)
		size = MAX(size, number_at(section + STORED_POSITION, 4) +
					 number_at(section + STORED_SIZE, 4));
	return size;
}

uint32_t rt_define_assembly(const struct rt_assembly *assembly)
{
	struct rt_managed_module module = {
		.path = assembly->path,
		.is_applications = rt_origin_of(assembly) == RT_ORIGIN_APPLICATION,
	};
	RT_CALL(assembly->import, GetScopeProps, NULL, 0, NULL, module.mvid);
	/* A copy is of use only for an embedded PDB, which starts with this mark. */
	size_t size = assembly->image ? size_of_image(assembly->image) : 0;
	if (size && memmem(assembly->image, size, "MPDB", strlen("MPDB"))) {
		module.image = assembly->image;
		module.image_size = size;
	}
	return rt_managed_define_module(&module);
}
