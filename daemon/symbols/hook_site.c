#include "symbols/hook_site.h"

#include <string.h>

#include "symbols/demangle.h"
#include "symbols/machine.h"

/* A function's own hook follows its prologue, so no more of it than this is searched. */
enum {
	MAX_PROLOGUE = 1 << 14
};

/* What the code from a function's start to a hook's call shows. */
struct approach {
	bool has_earlier_hook;
	/* Proved: this is the first hook, and the stack pointer has moved only by constants. */
	bool has_fixed_frame;
};

static struct approach examine_approach(const struct rt_elf_file *file,
					const struct rt_machine *machine, uint64_t start,
					uint64_t return_address)
{
	uint8_t call[RT_MACHINE_WINDOW], code[MAX_PROLOGUE];
	uint64_t distance = return_address - start;
	size_t size = distance < sizeof(code) ? distance : sizeof(code);
	if (!rt_elf_file_read(file, return_address - sizeof(call), call, sizeof(call)) ||
	    !rt_elf_file_read(file, start, code, size))
		return (struct approach){0};
	uint64_t hook = machine->call_target(call, sizeof(call), return_address);
	if (!hook)
		return (struct approach){0};

	bool is_fixed = size == distance;
	for (size_t at = 0; at < size; at += machine->instruction_alignment) {
		if (machine->call_target(code, at, start + at) == hook)
			return (struct approach){.has_earlier_hook = true};
		is_fixed = is_fixed && !machine->may_vary_stack(code + at, size - at);
	}
	return (struct approach){.has_fixed_frame = is_fixed};
}

static bool is_same_function(struct rt_linkage a, struct rt_linkage b)
{
	if (a.length != b.length)
		return false;
	if (!memcmp(a.name, b.name, a.length))
		return true;
	/* The variants of a constructor or destructor differ in one digit, and demangle alike. */
	struct rt_demangled of_a, of_b;
	return rt_demangle_signature(a, &of_a) && rt_demangle_signature(b, &of_b) &&
	       !strcmp(of_a.text, of_b.text);
}

static bool has_alias(const struct rt_symbol_table *symbols, const struct rt_span *function,
		      struct rt_linkage name)
{
	for (; function; function = rt_symbol_table_next_alias(symbols, function))
		if (is_same_function(rt_symbol_table_linkage(symbols, function), name))
			return true;
	return false;
}

/* Whether the symbol `host` is the function that was entered, or a whole clone of it. */
static bool symbol_is_entered(const struct rt_symbol_table *symbols, const struct rt_span *host,
			      const struct rt_hook_call *call)
{
	if (host->start == call->function_address)
		return true;
	struct rt_linkage host_name = rt_symbol_table_linkage(symbols, host);
	if (host_name.is_fragment)
		return false;
	if (call->linkage_name && has_alias(symbols, host, rt_linkage_parse(call->linkage_name)))
		return true;
	return has_alias(symbols, rt_symbol_table_find(symbols, call->function_address), host_name);
}

/*
 * Without a name a clone cannot be matched to its function. But the first hook in any code that is
 * called is nearly always its own; a cold piece is jumped to, and so begins with a frame.
 */
static bool nameless_is_entered(struct rt_frames *frames, const struct rt_machine *machine,
				const struct rt_span *host, const struct rt_hook_call *call)
{
	struct rt_frame_rule rule;
	return host->start == call->function_address ||
	       (machine && rt_frames_rule(frames, host->start, &rule) &&
		rule.base_register == machine->stack_pointer &&
		rule.offset == machine->entry_frame_size);
}

static uint32_t frame_size(struct rt_frames *frames, const struct rt_machine *machine,
			   const struct rt_hook_call *call, bool has_fixed_frame)
{
	struct rt_frame_rule rule;
	if (!rt_frames_rule(frames, call->return_address - 1, &rule))
		return 0;
	int64_t below_base = 0;
	if (rule.base_register == machine->frame_pointer && has_fixed_frame)
		below_base = call->frame_pointer_distance;
	else if (rule.base_register != machine->stack_pointer)
		return 0;
	uint32_t size;
	return below_base < 0 || __builtin_add_overflow(rule.offset, below_base, &size) ? 0 : size;
}

struct rt_error *rt_hook_site_examine(const struct rt_symbol_table *symbols,
				      struct rt_frames *frames, const struct rt_hook_call *call,
				      struct rt_hook_site *out)
{
	const struct rt_machine *machine = rt_machine_find(frames->file->header.e_machine);
	/* The return address itself may be past the function's end. */
	uint64_t site = call->return_address - 1;
	bool is_entered;
	const struct rt_span *host = rt_symbol_table_find(symbols, site);
	if (host) {
		is_entered = symbol_is_entered(symbols, host, call);
	} else {
		RT_TRY(rt_frames_function(frames, site, &host));
		is_entered = !host || nameless_is_entered(frames, machine, host, call);
	}

	struct approach approach = {0};
	if (machine && host && is_entered)
		approach =
			examine_approach(frames->file, machine, host->start, call->return_address);
	*out = (struct rt_hook_site){
		.inlined = !is_entered || approach.has_earlier_hook,
		.frame_size =
			machine ? frame_size(frames, machine, call, approach.has_fixed_frame) : 0,
	};
	return NULL;
}
