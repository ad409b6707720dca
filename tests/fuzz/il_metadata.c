#include "fuzz/il_metadata.h"

#include "agent-clr/metadata.h"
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

static const char *const fields[] = {"<>t__builder", "<>1__state", "<>v__promiseOfValueOrEnd",
				     "other"};

static struct rt_sig_blob method_signature;

uint16_t rt_runtime_version;

/* These stand in for those of metadata.h. NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct rt_import *rt_fuzz_import(void)
{
	static struct rt_import import;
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

uint32_t rt_metadata_member(struct rt_import *import, uint32_t token, struct rt_text *name)
{
	rt_text_add(name, (token & ~RT_TOKEN_ROW) == RT_TOKEN_FIELD ? NAME_OF(fields, token)
								    : NAME_OF(methods, token));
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
/* NOLINTEND(misc-unused-parameters) */
