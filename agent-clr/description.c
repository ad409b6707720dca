#include "agent-clr/description.h"

#include "agent-clr/image.h"
#include "agent-clr/origin.h"
#include "agent-native/managed/managed.h"

uint32_t rt_define_assembly(const struct rt_assembly *assembly)
{
	struct rt_managed_module module = {
		.path = assembly->path,
		.is_applications = rt_origin_of(assembly) == RT_ORIGIN_APPLICATION,
	};
	RT_CALL(assembly->import, GetScopeProps, NULL, 0, NULL, module.mvid);
	/* A copy is of use only for an embedded PDB, which starts with this mark. */
	size_t size = assembly->image ? rt_image_stored_size(assembly->image) : 0;
	if (size && memmem(assembly->image, size, "MPDB", strlen("MPDB"))) {
		module.image = assembly->image;
		module.image_size = size;
	}
	return rt_managed_define_module(&module);
}
