#include "symbols/hook_calls.h"

#include <string.h>
#include <sys/param.h>

#include "symbols/imports.h"
#include "symbols/machine.h"

enum {
	MAX_PROLOGUE = 1024
};

static struct rt_error *add_if_hook(void *out, const char *name, uint64_t address)
{
	const struct rt_hook_slot slot = {address, strcmp(name, "__ringtrace_penter") == 0};
	if (!slot.is_penter && strcmp(name, "__cyg_profile_func_enter") != 0)
		return NULL;
	return RT_VECTOR_PUSH((rt_hook_slots *)out, slot);
}

struct rt_error *rt_hook_slots_read(const struct rt_elf_file *file, rt_hook_slots *out)
{
	return rt_imports_visit(file, add_if_hook, out);
}

static const struct rt_hook_slot *slot_at(const rt_hook_slots *slots, uint64_t address)
{
	RT_VECTOR_EACH (slot, slots) {
		if (slot->address == address)
			return slot;
	}
	return NULL;
}

const struct rt_hook_slot *rt_hook_called_by(const struct rt_elf_file *file,
					     const rt_hook_slots *slots,
					     const struct rt_span *function)
{
	const struct rt_machine *machine = rt_machine_find(file->header.e_machine);
	uint8_t code[MAX_PROLOGUE], stub[RT_MACHINE_STUB];
	size_t size = MIN(function->end - function->start, sizeof(code));
	if (!machine || !machine->stub_slot || !rt_elf_file_read(file, function->start, code, size))
		return NULL;
	const struct rt_hook_slot *slot = NULL;
	for (size_t at = 0; !slot && at <= size; at += machine->instruction_alignment) {
		uint64_t target = machine->call_target(code, at, function->start + at);
		slot = slot_at(slots, target);
		if (!slot && target && rt_elf_file_read(file, target, stub, sizeof(stub)))
			slot = slot_at(slots, machine->stub_slot(stub, target));
	}
	return slot;
}
