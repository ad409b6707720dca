#include "symbols/hook_calls.h"

#include <string.h>
#include <sys/param.h>

#include "symbols/machine.h"

enum {
	MAX_PROLOGUE = 1024
};

static struct rt_error *read_section(Elf *elf, Elf_Scn *section, Elf_Scn *table, rt_hook_slots *out)
{
	GElf_Shdr header;
	if (!gelf_getshdr(table, &header) || header.sh_type != SHT_DYNSYM)
		return NULL;
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Rela relocation;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		GElf_Sym symbol;
		int index = (int)GELF_R_SYM(relocation.r_info);
		if (!index || !gelf_getsym(symbols, index, &symbol))
			continue;
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name) ?: "";
		const struct rt_hook_slot slot = {relocation.r_offset,
						  strcmp(name, "__ringtrace_penter") == 0};
		if (slot.is_penter || strcmp(name, "__cyg_profile_func_enter") == 0)
			RT_TRY(RT_VECTOR_PUSH(out, slot));
	}
	return NULL;
}

struct rt_error *rt_hook_slots_read(const struct rt_elf_file *file, rt_hook_slots *out)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			RT_TRY(read_section(file->elf, section,
					    elf_getscn(file->elf, header.sh_link), out));
	}
	return NULL;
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
