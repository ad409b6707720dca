#include "instrument/plan/perils.h"

#include <string.h>
#include <sys/param.h>

enum {
	/* How far before a `syscall` its number and first argument are sought. */
	SETUP_BYTES = 64,
	MOVE_TO_EAX = 0xb8,
	MOVE_TO_EDI = 0xbf,
	ANY = -1,
};

static const char moves_thread_pointer[] =
	"it sets the thread pointer itself, and hooks keep their state there";
static const char confines_itself[] =
	"it restricts itself by a system call of its own, which the agent cannot see, and could be "
	"killed for a call of the hooks";

/* The numbers are x86-64's, whatever we run on. */
static const struct {
	int32_t number, first_argument;
	const char *peril;
} system_calls[] = {
	{157, 22, confines_itself},	     /* prctl(PR_SET_SECCOMP) */
	{157, 26, confines_itself},	     /* prctl(PR_SET_TSC) */
	{317, ANY, confines_itself},	     /* seccomp */
	{158, 0x1002, moves_thread_pointer}, /* arch_prctl(ARCH_SET_FS) */
};

static const struct {
	const char *name, *peril;
} functions[] = {
	{"caml_runstack", "it is written in OCaml 5, whose stacks have no room for hooks"},
	{"__morestack", "it has split stacks, which have no room for hooks"},
	{"BORINGSSL_integrity_test", "it checks its own code for FIPS, and ends if that differs"},
};

static bool has_move(const uint8_t *start, const uint8_t *end, uint8_t opcode, uint32_t value)
{
	const uint8_t move[] = {opcode, value, value >> 8, value >> 16, value >> 24};
	return memmem(start, end - start, move, sizeof(move));
}

static const char *peril_of_system_call(const struct rt_section *code, const uint8_t *call)
{
	const uint8_t *setup = call - MIN(SETUP_BYTES, call - code->bytes);
	for (size_t i = 0; i < RT_COUNT(system_calls); i++) {
		const int32_t argument = system_calls[i].first_argument;
		if (has_move(setup, call, MOVE_TO_EAX, system_calls[i].number) &&
		    (argument == ANY || has_move(setup, call, MOVE_TO_EDI, argument)))
			return system_calls[i].peril;
	}
	return NULL;
}

/* By the rarest byte of each instruction, which is far quicker than decoding. */
static const char *peril_in(const struct rt_section *code)
{
	const uint8_t *end = code->bytes + (code->end - code->start);
	/* `syscall` is 0f 05. */
	for (const uint8_t *at = code->bytes; (at = memchr(at, 0x05, end - at)); at++) {
		const char *peril = at > code->bytes && at[-1] == 0x0f
					    ? peril_of_system_call(code, at - 1)
					    : NULL;
		if (peril)
			return peril;
	}
	/* `wrfsbase` is f3, 48 or 49, 0f ae, and one of d0 to d7. */
	for (const uint8_t *at = code->bytes; (at = memchr(at, 0xae, end - at)); at++) {
		if (at - code->bytes >= 3 && at + 1 < end && at[-3] == 0xf3 &&
		    (at[-2] & ~1) == 0x48 && at[-1] == 0x0f && (at[1] & ~7) == 0xd0)
			return moves_thread_pointer;
	}
	return NULL;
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
		const char *peril = section->is_code ? peril_in(section) : NULL;
		if (peril)
			return peril;
	}
	return NULL;
}
