/* Spells the types that the runtime has loaded, which it knows by their ids. */
#pragma once

#include "agent-clr/assemblies.h"
#include "agent-clr/names/type_names.h"

/* Stands for the type of a null reference. */
#define RT_NO_TYPE ((rt_class_id)1)

typedef void rt_assembly_visitor(const struct rt_assembly *assembly, void *context);

/* Adds the type, and visits the assembly of each type in its name. `visit` may be NULL. */
void rt_spell_loaded_type(struct rt_text *text, rt_class_id type, rt_assembly_visitor *visit,
			  void *context);

/* The `count` arguments that `type` gives to the class `ancestor`: itself, or one of its bases. */
struct rt_type_list rt_spell_inherited_arguments(rt_class_id type, rt_module_id module,
						 uint32_t ancestor, uint32_t count);
