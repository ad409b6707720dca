#include "agent-clr/names/loaded_types.h"

#include <stdlib.h>

#include "agent-clr/runtime.h"

/* Types nest, and the descent is bounded. NOLINTBEGIN(misc-no-recursion) */

enum {
	MAX_TYPES_IN_NAME = 256
};

struct loaded_speller {
	struct rt_text *text;
	rt_assembly_visitor *visit;
	void *context;
	/* Generic code can make a type whose name doubles with each call. */
	unsigned types_left;
};

static void spell_loaded(struct loaded_speller *speller, rt_class_id type);

static struct rt_type_list spell_loaded_arguments(struct loaded_speller *speller, rt_class_id type,
						  uint32_t count)
{
	struct rt_type_list list = rt_type_list_new(count);
	rt_class_id *types = list.count ? calloc(count, sizeof(*types)) : NULL;
	if (types && RT_CALL(rt_runtime, GetClassIDInfo2, type, NULL, NULL, NULL, count, &count,
			     types) >= 0) {
		size_t start = speller->text->length;
		for (uint32_t i = 0; i < list.count; i++) {
			spell_loaded(speller, types[i]);
			list.names[i] = rt_text_take(speller->text, start);
		}
	}
	free(types);
	return list;
}

static void spell_loaded(struct loaded_speller *speller, rt_class_id type)
{
	if (type <= RT_NO_TYPE || !speller->types_left) {
		rt_text_add(speller->text, "?");
		return;
	}
	speller->types_left--;

	uint32_t element_kind, rank;
	rt_class_id element;
	if (RT_CALL(rt_runtime, IsArrayClass, type, &element_kind, &element, &rank) == RT_S_OK) {
		size_t start = speller->text->length;
		/* The runtime does not tell what a pointer points to. */
		if (element_kind == RT_SIG_PTR || element_kind == RT_SIG_FNPTR)
			rt_text_add(speller->text,
				    element_kind == RT_SIG_PTR ? "?*" : "delegate*<?>");
		else
			spell_loaded(speller, element);
		rt_spell_array(speller->text, start, rank);
		return;
	}

	rt_module_id module;
	uint32_t token, count;
	struct rt_assembly *assembly = NULL;
	if (RT_CALL(rt_runtime, GetClassIDInfo2, type, &module, &token, NULL, 0, &count, NULL) >= 0)
		assembly = rt_assemblies_find(module);
	struct rt_import *import = assembly ? rt_assembly_metadata(assembly) : NULL;
	if (!import) {
		rt_text_add(speller->text, "?");
		return;
	}
	if (speller->visit)
		speller->visit(assembly, speller->context);
	struct rt_type_list arguments = spell_loaded_arguments(speller, type, count);
	rt_spell_use(speller->text, import, token, arguments);
	rt_type_list_free(&arguments);
}

void rt_spell_loaded_type(struct rt_text *text, rt_class_id type, rt_assembly_visitor *visit,
			  void *context)
{
	spell_loaded(&(struct loaded_speller){text, visit, context, MAX_TYPES_IN_NAME}, type);
}

struct rt_type_list rt_spell_inherited_arguments(rt_class_id type, rt_module_id module,
						 uint32_t ancestor, uint32_t count)
{
	struct rt_text text;
	rt_text_cut(&text, 0);
	struct loaded_speller speller = {&text, NULL, NULL, MAX_TYPES_IN_NAME};
	rt_module_id its_module;
	uint32_t token, its_count;
	for (rt_class_id base;
	     type > RT_NO_TYPE && RT_CALL(rt_runtime, GetClassIDInfo2, type, &its_module, &token,
					  &base, 0, &its_count, NULL) >= 0;
	     type = base) {
		if (its_module == module && token == ancestor)
			return spell_loaded_arguments(&speller, type, count);
	}
	return rt_type_list_new(count);
}

/* NOLINTEND(misc-no-recursion) */
