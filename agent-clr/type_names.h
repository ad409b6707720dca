/* Spells types as C# does. */
#pragma once

#include "agent-clr/assemblies.h"

/* Spelled type arguments. The list owns them; one that could not be had is NULL. */
struct rt_type_list {
	char **names;
	uint32_t count;
};

/* A list of NULLs, which is empty if there is no memory. */
struct rt_type_list rt_type_list_new(uint32_t count);
void rt_type_list_free(struct rt_type_list *list);

/* Adds "<A, B>" for the arguments from `first` up to `end`, if there are any. */
void rt_spell_type_arguments(struct rt_text *text, struct rt_type_list list, uint32_t first,
			     uint32_t end);

/* Adds a TypeDef or TypeRef with the types around it. Gives the number of arguments it used. */
uint32_t rt_spell_type(struct rt_text *text, struct rt_import *import, uint32_t type,
		       struct rt_type_list arguments);

/* Adds "(int, ref string)". `arguments` has those of the method's type, and then its own. */
void rt_spell_parameters(struct rt_text *text, struct rt_import *import, uint32_t method,
			 struct rt_type_list arguments);

/* Adds the type at `reader`, and passes it. The last `of_method` of `arguments` are the method's.
 */
void rt_spell_next_type(struct rt_text *text, struct rt_import *import,
			struct rt_sig_reader *reader, struct rt_type_list arguments,
			uint32_t of_method);

/* The rt_sig_element of a type that is spelled as one of C#'s keywords; else 0. */
uint8_t rt_element_of_keyword(const char *type);

/* Stands for the type of a null reference. */
#define RT_NO_TYPE ((rt_class_id)1)

typedef void rt_assembly_visitor(const struct rt_assembly *assembly, void *context);

/* Adds a type that the runtime has loaded, and visits the assembly of each type in its name. */
void rt_spell_loaded_type(struct rt_text *text, rt_class_id type, rt_assembly_visitor *visit,
			  void *context);

/* The `count` arguments that `type` gives to the class `ancestor`: itself, or one of its bases. */
struct rt_type_list rt_spell_inherited_arguments(rt_class_id type, rt_module_id module,
						 uint32_t ancestor, uint32_t count);
