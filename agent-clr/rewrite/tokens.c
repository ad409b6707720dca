#include "agent-clr/rewrite/tokens.h"

#include "agent-clr/views.h"

static const char16_t suppress_transition[] =
	u"System.Runtime.CompilerServices.CallConvSuppressGCTransition";

uint32_t rt_tokens_add_signature(struct rt_emit *emit, const uint8_t *bytes, size_t size)
{
	uint32_t token;
	return RT_CALL(emit, GetTokenFromSig, bytes, size, &token) >= 0 ? token : 0;
}

uint32_t rt_tokens_add_type_parameter(struct rt_emit *emit, struct rt_arity arity, uint32_t index)
{
	bool is_of_type = index < arity.of_type;
	uint8_t bytes[1 + RT_SIG_MAX_NUMBER_SIZE] = {is_of_type ? RT_SIG_VAR : RT_SIG_MVAR};
	size_t size =
		1 + rt_sig_write_number(bytes + 1, is_of_type ? index : index - arity.of_type);
	uint32_t token;
	return RT_CALL(emit, GetTokenFromTypeSpec, bytes, size, &token) >= 0 ? token : 0;
}

static uint32_t find_runtime_reference(const struct rt_assembly *assembly)
{
	struct rt_assembly_import *import = rt_view_open(assembly, RT_VIEW_ASSEMBLY_IMPORT);
	uint32_t found = 0;
	for (uint32_t token = RT_TOKEN_ASSEMBLY_REF | 1;
	     import && !found && RT_CALL(assembly->import, IsValidToken, token); token++) {
		char16_t wide[32];
		uint32_t length;
		struct rt_text name;
		rt_text_cut(&name, 0);
		if (RT_CALL(import, GetAssemblyRefProps, token, NULL, NULL, wide,
			    sizeof(wide) / sizeof(*wide), &length, NULL, NULL, NULL,
			    NULL) == RT_S_OK)
			rt_text_add_utf16(&name, wide);
		if (!strcmp(name.bytes, "System.Runtime") ||
		    !strcmp(name.bytes, "System.Private.CoreLib"))
			found = token;
	}
	rt_release(import);
	return found;
}

/* For an assembly that was built against .NET Standard or the .NET Framework. */
static uint32_t add_runtime_reference(const struct rt_assembly *assembly)
{
	static const uint8_t key_token[] = {0x7c, 0xec, 0x85, 0xd7, 0xbe, 0xa7, 0x79, 0x8e};
	struct rt_assembly_emit *emit = rt_view_open(assembly, RT_VIEW_ASSEMBLY_EMIT);
	uint32_t token = 0;
	if (emit)
		RT_CALL(emit, DefineAssemblyRef, key_token, sizeof(key_token),
			u"System.Private.CoreLib", &(struct rt_assembly_version){0}, NULL, 0, 0,
			&token);
	rt_release(emit);
	return token;
}

static uint32_t refer_to_type(const struct rt_assembly *assembly, struct rt_emit *emit,
			      const char16_t *name)
{
	uint32_t type = 0;
	if (assembly->is_core_library) {
		RT_CALL(assembly->import, FindTypeDefByName, name, 0, &type);
		return type;
	}
	uint32_t scope = find_runtime_reference(assembly);
	if (!scope)
		scope = add_runtime_reference(assembly);
	if (scope)
		RT_CALL(emit, DefineTypeRefByName, scope, name, &type);
	return type;
}

static uint32_t refer_to_identity(const struct rt_assembly *assembly, struct rt_emit *emit)
{
	static const uint8_t signature[] = {0, 1, RT_SIG_I4, RT_SIG_OBJECT};
	uint32_t type =
		refer_to_type(assembly, emit, u"System.Runtime.CompilerServices.RuntimeHelpers");
	uint32_t member = 0;
	if (type & RT_TOKEN_ROW)
		RT_CALL(emit, DefineMemberRef, type, u"GetHashCode", signature, sizeof(signature),
			&member);
	return member;
}

/* The result and the one to three parameters all have the type `element`. */
static uint32_t add_quick_signature(struct rt_emit *emit, uint32_t modifier, uint8_t element,
				    uint8_t parameter_count)
{
	uint8_t bytes[7 + RT_SIG_MAX_NUMBER_SIZE] = {RT_SIG_KIND_UNMANAGED, parameter_count,
						     RT_SIG_CMOD_OPT};
	size_t size = 3 + rt_sig_write_token(bytes + 3, modifier);
	memset(bytes + size, element, 1 + parameter_count);
	return rt_tokens_add_signature(emit, bytes, size + 1 + parameter_count);
}

void rt_tokens_declare_probes(struct rt_assembly *assembly)
{
	/*
	 * The unused bool must be marshalled, so the call goes through a stub. Made directly, it
	 * would have each prolog set up a P/Invoke frame, which also rules out tail calls.
	 */
	static const uint8_t slow[] = {RT_SIG_KIND_UNMANAGED, 3, RT_SIG_I, RT_SIG_I, RT_SIG_I,
				       RT_SIG_BOOLEAN};
	static const uint8_t slow_lanes[] = {
		RT_SIG_KIND_UNMANAGED, 4, RT_SIG_I, RT_SIG_I, RT_SIG_I, RT_SIG_I, RT_SIG_BOOLEAN};
	struct rt_emit *emit = rt_view_open(assembly, RT_VIEW_EMIT);
	uint32_t modifier = emit ? refer_to_type(assembly, emit, suppress_transition) : 0;
	if (modifier & RT_TOKEN_ROW)
		assembly->tokens = (struct rt_probe_tokens){
			.quick_probe = add_quick_signature(emit, modifier, RT_SIG_U4, 1),
			.quick_helper = add_quick_signature(emit, modifier, RT_SIG_I, 2),
			.slow_helper = rt_tokens_add_signature(emit, slow, sizeof(slow)),
			.quick_lanes = add_quick_signature(emit, modifier, RT_SIG_I, 3),
			.slow_lanes = rt_tokens_add_signature(emit, slow_lanes, sizeof(slow_lanes)),
			.identity = refer_to_identity(assembly, emit),
		};
	rt_release(emit);
}
