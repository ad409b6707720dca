#include "symbols/clr/pdb_checksum.h"

#include <sha2.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/clr/metadata.h"

/* The ID counts as zeros, as a compiler may derive it from the checksum. */
static struct rt_error *compute(const struct rt_extent *pdb, uint8_t out[RT_PDB_CHECKSUM_SIZE])
{
	struct rt_metadata metadata;
	struct rt_extent id;
	RT_TRY(rt_metadata_read(pdb, &metadata));
	RT_TRY(rt_extent_part(&metadata.pdb, 0, sizeof(struct rt_pdb_id), &id));
	RT_CLEANUP(rt_free) uint8_t *bytes = NULL;
	RT_TRY(rt_extent_load(pdb, &bytes));
	memset(bytes + (id.start - pdb->start), 0, id.size);
	SHA2_CTX context;
	SHA256Init(&context);
	SHA256Update(&context, bytes, pdb->size);
	SHA256Final(out, &context);
	return NULL;
}

struct rt_error *rt_pdb_verify(const struct rt_extent *pdb, const struct rt_pe_file *image)
{
	if (!image->checksum_count)
		return NULL;
	uint8_t found[RT_PDB_CHECKSUM_SIZE];
	RT_TRY(compute(pdb, found));
	for (size_t i = 0; i < image->checksum_count; i++) {
		if (memcmp(found, image->checksums[i], sizeof(found)) == 0)
			return NULL;
	}
	return rt_error_new("it has been changed since it was built");
}
