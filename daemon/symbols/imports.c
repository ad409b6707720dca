#include "symbols/imports.h"

#include <stddef.h>

static struct rt_error *visit_section(Elf *elf, Elf_Scn *section, Elf_Scn *table,
				      rt_import_visitor *visit, void *context)
{
	GElf_Shdr header;
	if (!gelf_getshdr(table, &header) || header.sh_type != SHT_DYNSYM)
		return NULL;
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Rela relocation;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		GElf_Sym symbol;
		int index = (int)GELF_R_SYM(relocation.r_info);
		if (index && gelf_getsym(symbols, index, &symbol))
			RT_TRY(visit(context, elf_strptr(elf, header.sh_link, symbol.st_name) ?: "",
				     relocation.r_offset));
	}
	return NULL;
}

struct rt_error *rt_imports_visit(const struct rt_elf_file *file, rt_import_visitor *visit,
				  void *context)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			RT_TRY(visit_section(file->elf, section,
					     elf_getscn(file->elf, header.sh_link), visit,
					     context));
	}
	return NULL;
}
