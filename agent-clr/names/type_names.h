/* Spells types as C# does. */
#pragma once

#include "agent-clr/metadata.h"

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

/* The same where it is used, not where it is declared: "int?", not "System.Nullable<int>". */
void rt_spell_use(struct rt_text *text, struct rt_import *import, uint32_t type,
		  struct rt_type_list arguments);

/* Makes an array of the type that the text holds from `element_start` on. */
void rt_spell_array(struct rt_text *text, size_t element_start, uint32_t rank);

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
