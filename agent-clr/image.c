#include "agent-clr/image.h"

#include <string.h>
#include <sys/param.h>

/* Offsets in a PE file's headers. */
enum {
	COFF_POSITION = 60,
	SECTION_COUNT = 6,
	OPTIONAL_HEADER_SIZE = 20,
	OPTIONAL_HEADER = 24,
	CLI_DIRECTORY = 208,
	CLI_DIRECTORY_64 = 224,
	METADATA_ADDRESS = 8,
	METADATA_SIZE = 12,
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

size_t rt_image_stored_size(const uint8_t *image)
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

const uint8_t *rt_image_metadata(const uint8_t *image, uint32_t *size)
{
	enum {
		PE32_PLUS = 0x20b
	};
	const uint8_t *optional = image + number_at(image + COFF_POSITION, 4) + OPTIONAL_HEADER;
	size_t directory = number_at(optional, 2) == PE32_PLUS ? CLI_DIRECTORY_64 : CLI_DIRECTORY;
	const uint8_t *cli = image + number_at(optional + directory, 4);
	*size = number_at(cli + METADATA_SIZE, 4);
	return image + number_at(cli + METADATA_ADDRESS, 4);
}
