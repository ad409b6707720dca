#include "agent-clr/names/enumerations.h"

#include "agent-clr/views.h"
#include "proto/values.h"

enum {
	NAME_UNITS = 1024,
	FIELD_IS_STATIC = 0x10,
};

/* The names of a TypeRef and of the types around it, innermost first, and its assembly's. */
struct reference {
	uint32_t types[RT_MAX_NESTING];
	size_t depth;
	struct rt_text assembly;
};

static bool read_reference(const struct rt_assembly *assembly, uint32_t type, struct reference *out)
{
	out->depth = 0;
	while ((type & ~RT_TOKEN_ROW) == RT_TOKEN_TYPE_REF && out->depth < RT_MAX_NESTING) {
		out->types[out->depth++] = type;
		if (RT_CALL(assembly->import, GetTypeRefProps, type, &type, NULL, 0, NULL) < 0)
			return false;
	}
	struct rt_assembly_import *import = rt_view_open(assembly, RT_VIEW_ASSEMBLY_IMPORT);
	char16_t name[NAME_UNITS];
	bool is_read = import && (type & ~RT_TOKEN_ROW) == RT_TOKEN_ASSEMBLY_REF &&
		       RT_CALL(import, GetAssemblyRefProps, type, NULL, NULL, name, NAME_UNITS,
			       &(uint32_t){0}, NULL, NULL, NULL, NULL) == RT_S_OK;
	rt_release(import);
	rt_text_cut(&out->assembly, 0);
	if (is_read)
		rt_text_add_utf16(&out->assembly, name);
	return is_read;
}

/* The TypeDef of that name in `candidate`, or 0. */
static uint32_t find_definition(struct rt_import *referrer, const struct reference *reference,
				struct rt_assembly *candidate)
{
	struct rt_import *import = rt_assembly_metadata(candidate);
	uint32_t found = 0;
	for (size_t i = reference->depth; import && i--;) {
		char16_t name[NAME_UNITS];
		if (RT_CALL(referrer, GetTypeRefProps, reference->types[i], &(uint32_t){0}, name,
			    NAME_UNITS, &(uint32_t){0}) != RT_S_OK ||
		    RT_CALL(import, FindTypeDefByName, name, found, &found) < 0)
			return 0;
	}
	return found;
}

/* The framework's assemblies forward their basic types to the core library. */
static bool may_define(const struct rt_assembly *candidate, const char *name)
{
	if (candidate->is_core_library)
		return rt_starts_with(name, "System") || !strcmp(name, "netstandard") ||
		       !strcmp(name, "mscorlib");
	return !strpbrk(name, "*?[") && rt_pattern_matches_module(name, candidate->path);
}

static bool is_enumeration(struct rt_import *import, uint32_t type)
{
	uint32_t base;
	if (RT_CALL(import, GetTypeDefProps, type, NULL, 0, NULL, NULL, &base) < 0)
		return false;
	struct rt_text name;
	rt_text_cut(&name, 0);
	rt_metadata_add_type_name(import, base, &name);
	return !strcmp(name.bytes, "System.Enum");
}

static size_t size_of_constant(uint32_t element)
{
	static const uint8_t sizes[] = {
		[RT_SIG_BOOLEAN] = 1, [RT_SIG_CHAR] = 2, [RT_SIG_I1] = 1, [RT_SIG_U1] = 1,
		[RT_SIG_I2] = 2,      [RT_SIG_U2] = 2,	 [RT_SIG_I4] = 4, [RT_SIG_U4] = 4,
		[RT_SIG_I8] = 8,      [RT_SIG_U8] = 8};
	return element < sizeof(sizes) ? sizes[element] : 0;
}

/* 0 unless the field is an integer. A native one may underlie an enum, though no constant is one.
 */
static uint8_t integer_of(struct rt_sig_blob field)
{
	struct rt_sig_reader reader = rt_sig_open(field);
	rt_sig_read_byte(&reader);
	rt_sig_skip_modifiers(&reader);
	uint8_t element = rt_sig_read_byte(&reader);
	return size_of_constant(element) || element == RT_SIG_I || element == RT_SIG_U ? element
										       : 0;
}

/* Its one instance field has its integer, and the others are its enumerators. */
static uint8_t visit_fields(struct rt_import *import, uint32_t type, rt_enumerator_visitor *visit,
			    void *context)
{
	if (!is_enumeration(import, type))
		return 0;
	uint8_t element = 0;
	void *cursor = NULL;
	for (uint32_t field, count, seen = 0;
	     RT_CALL(import, EnumFields, &cursor, type, &field, 1, &count) == RT_S_OK;) {
		char16_t wide[NAME_UNITS];
		uint32_t flags, signature_size, constant_kind;
		const uint8_t *signature;
		const void *constant;
		if (RT_CALL(import, GetFieldProps, field, NULL, wide, NAME_UNITS, &(uint32_t){0},
			    &flags, &signature, &signature_size, &constant_kind, &constant,
			    &(uint32_t){0}) != RT_S_OK)
			continue;
		if (!(flags & FIELD_IS_STATIC))
			element = integer_of((struct rt_sig_blob){signature, signature_size});
		if (!size_of_constant(constant_kind) || seen++ >= RT_MAX_ENUMERATORS)
			continue;
		uint64_t value = 0;
		memcpy(&value, constant, size_of_constant(constant_kind));
		struct rt_text name;
		rt_text_cut(&name, 0);
		rt_text_add_utf16(&name, wide);
		visit(context, name.bytes, value);
	}
	RT_CALL(import, CloseEnum, cursor);
	return element;
}

uint8_t rt_enumeration_visit(struct rt_assembly *assembly, uint32_t type,
			     rt_enumerator_visitor *visit, void *context)
{
	if ((type & ~RT_TOKEN_ROW) == RT_TOKEN_TYPE_DEF)
		return visit_fields(assembly->import, type, visit, context);
	struct reference reference;
	if (!read_reference(assembly, type, &reference))
		return 0;
	rt_assemblies_lock();
	struct rt_assembly *definer = NULL;
	uint32_t definition = 0, definers = 0;
	for (struct rt_assembly *other = rt_assemblies_first(); other; other = other->next) {
		uint32_t found = may_define(other, reference.assembly.bytes)
					 ? find_definition(assembly->import, &reference, other)
					 : 0;
		/* Two files of one name, in two load contexts, may differ. */
		definers += found && (!definer || strcmp(definer->path, other->path) != 0);
		definer = found ? other : definer;
		definition = found ?: definition;
	}
	uint8_t element =
		definers == 1 ? visit_fields(definer->import, definition, visit, context) : 0;
	rt_assemblies_unlock();
	return element;
}
