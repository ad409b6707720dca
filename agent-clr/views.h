/* Opens the metadata of a loaded assembly. */
#pragma once

#include "agent-clr/assemblies.h"

enum rt_metadata_view {
	RT_VIEW_IMPORT,
	RT_VIEW_EMIT,
	RT_VIEW_ASSEMBLY_IMPORT,
	RT_VIEW_ASSEMBLY_EMIT,
};

/*
 * The struct of com.h that the view is named after, to be given to rt_release(), or NULL. A view
 * to read may lack what has been added through one to write. It may wait.
 */
void *rt_view_open(const struct rt_assembly *assembly, enum rt_metadata_view view);
