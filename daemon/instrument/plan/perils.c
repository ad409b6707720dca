#include "instrument/plan/perils.h"

#include <string.h>

#include "proto/own_calls.h"

static const char moves_thread_pointer[] =
	"it sets the thread pointer itself, and hooks keep their state there";
static const char checks_itself[] = "it checks its own code for FIPS, and ends if that differs";
static const char confines_itself[] =
	"it restricts itself by a system call of its own, which the agent cannot see, and could be "
	"killed for a call of the hooks";

static const struct {
	const char *name, *peril;
} functions[] = {
	{"caml_runstack", "it is written in OCaml 5, whose stacks have no room for hooks"},
	{"__morestack", "it has split stacks, which have no room for hooks"},
	{"BORINGSSL_integrity_test", checks_itself},
	{"FIPS_incore_fingerprint", checks_itself},
	{"wolfCrypt_FIPS_first", checks_itself},
};

static const char *peril_in_code(const struct rt_section *code)
{
	const uint8_t *end = code->bytes + (code->end - code->start);
	const unsigned calls = rt_own_calls_in(code->bytes, end - code->bytes);
	if (calls)
		return calls == RT_OWN_THREAD_POINTER ? moves_thread_pointer : confines_itself;
	/* `wrfsbase` is f3, 48 or 49, 0f ae, and one of d0 to d7. */
	for (const uint8_t *at = code->bytes; (at = memchr(at, 0xae, end - at)); at++) {
		if (at - code->bytes >= 3 && at + 1 < end && at[-3] == 0xf3 &&
		    (at[-2] & ~1) == 0x48 && at[-1] == 0x0f && (at[1] & ~7) == 0xd0)
			return moves_thread_pointer;
	}
	return NULL;
}

/* BoringSSL and AWS-LC name their test so, which outlasts `strip`. The stop keeps us from matching.
 */
static const char *peril_in_data(const struct rt_section *data)
{
	static const char name[] = "FIPS integrity test.";
	const size_t size = data->end - data->start, length = strlen(name) - 1;
	const uint8_t *found = size && strcmp(data->name, ".rodata") == 0
				       ? memmem(data->bytes, size - 1, name, length)
				       : NULL;
	return found && !found[length] ? checks_itself : NULL;
}

const char *rt_find_peril(const struct rt_binary *binary, const struct rt_symbol_table *symbols)
{
	RT_VECTOR_EACH (symbol, &symbols->entries) {
		for (size_t i = 0; i < RT_COUNT(functions); i++) {
			if (strcmp(symbol->name, functions[i].name) == 0)
				return functions[i].peril;
		}
	}
	RT_VECTOR_EACH (section, &binary->sections) {
		const char *peril =
			section->is_code ? peril_in_code(section) : peril_in_data(section);
		if (peril)
			return peril;
	}
	return NULL;
}
