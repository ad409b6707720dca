#include "fuzz/il_metadata.h"

#include "agent-clr/assemblies.h"
#include "agent-clr/runtime.h"
#include "base/vector.h"

#define NAME_OF(names, token) ((names)[((token) & RT_TOKEN_ROW) % RT_COUNT(names)])

static const char *const types[] = {
	"System.Runtime.CompilerServices.AsyncTaskMethodBuilder`1",
	"System.Runtime.CompilerServices.AsyncVoidMethodBuilder",
	"System.Nullable`1",
	"System.Decimal",
	"Pair`2",
	"Many`99999999999",
	"<Program>F9A1__Local",
	"<A>",
	"",
};

static const char *const methods[] = {
	"GetAwaiter", "AwaitOnCompleted", "SetResult", "SetException",
	"Start",      "ConfigureAwait",	  "Delay",     "<Main>g__Local|0_0",
};

static const char16_t *const fields[] = {u"<>t__builder", u"<>1__state",
					 u"<>v__promiseOfValueOrEnd", u"other"};

static struct rt_sig_blob method_signature;

struct rt_profiler_info *rt_runtime;
uint16_t rt_runtime_version;

/* The runtime chooses these parameters. NOLINTBEGIN(readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static rt_hresult get_member(void *self, uint32_t token, uint32_t *type, char16_t *name,
			     uint32_t room, uint32_t *length, const uint8_t **signature,
			     uint32_t *signature_size)
{
	for (const char16_t *from = NAME_OF(fields, token); (*name++ = *from++);)
		;
	return RT_S_OK;
}

static rt_hresult get_field(void *self, uint32_t token, uint32_t *type, char16_t *name,
			    uint32_t room, uint32_t *length, uint32_t *flags,
			    const uint8_t **signature, uint32_t *signature_size,
			    uint32_t *constant_kind, const void **constant,
			    uint32_t *constant_length)
{
	return get_member(self, token, type, name, room, length, signature, signature_size);
}

/* NOLINTEND(readability-non-const-parameter) */

struct rt_import *rt_fuzz_import(void)
{
	static struct rt_import import;
	static __typeof__(((void)0, *import.slots)) slots;
	slots.GetMemberRefProps = get_member;
	slots.GetFieldProps = get_field;
	import.slots = &slots;
	return &import;
}

void rt_fuzz_set_signature(struct rt_sig_blob signature)
{
	method_signature = signature;
}

struct rt_method_row rt_metadata_method(struct rt_import *import, uint32_t method,
					struct rt_text *name)
{
	return (struct rt_method_row){.signature = method_signature};
}

uint32_t rt_metadata_callee(struct rt_import *import, uint32_t token, struct rt_text *name)
{
	rt_text_add(name, NAME_OF(methods, token));
	return RT_TOKEN_TYPE_REF | (token >> 8 & 0xff);
}

void rt_metadata_add_type_name(struct rt_import *import, uint32_t type, struct rt_text *name)
{
	rt_text_add(name, NAME_OF(types, type));
}

/* One type encloses itself, as in bad metadata. */
uint32_t rt_metadata_enclosing_type(struct rt_import *import, uint32_t type)
{
	uint32_t row = type & RT_TOKEN_ROW;
	return row == 31 ? type : row / 16;
}

bool rt_metadata_is_class(struct rt_import *import, uint32_t type)
{
	return false;
}

const char *rt_metadata_reference_keyword(struct rt_import *import, uint32_t method,
					  uint32_t position)
{
	return "ref";
}

struct rt_assembly *rt_assemblies_find(rt_module_id id)
{
	return NULL;
}

struct rt_import *rt_assembly_metadata(struct rt_assembly *assembly)
{
	return NULL;
}
