/* The references to code that lie outside it. */
#include "instrument/plan/references.h"

static const char *const hook_names[] = {
	"_penter", "_pexit", "__return__", "__cyg_profile_func_enter", "__cyg_profile_func_exit",
};

enum {
	/* Of a note that describes a SystemTap probe, whose first word is its address. */
	NOTE_PROBE = 3
};

static bool is_hook(const char *name)
{
	for (size_t i = 0; i < RT_COUNT(hook_names); i++) {
		if (!strcmp(name, hook_names[i]))
			return true;
	}
	return false;
}

static void apply_function_symbols(const struct rt_code *code,
				   const struct rt_symbol_table *symbols)
{
	RT_VECTOR_EACH (symbol, &symbols->spans) {
		struct rt_part *part = rt_code_part_at(code, symbol->start);
		if (!part)
			continue;
		const char *name = symbols->entries.items[symbol->value].name;
		if (is_hook(name))
			rt_part_forbid(part, RT_SKIP_HAS_HOOKS);
		if (!strstr(name, ".cold"))
			rt_reference_apply(code, NULL, symbol->start, RT_REF_SYMBOL);
		else if (symbol->start == part->start)
			part->is_named_cold = true;
	}
}

/* Another module can reach an exported label, whatever its type. */
static void apply_exports(const struct rt_code *code, Elf_Data *exports)
{
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(exports, i, &symbol); i++) {
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
		    GELF_ST_TYPE(symbol.st_info) != STT_TLS)
			rt_reference_apply(code, NULL, symbol.st_value, RT_REF_SYMBOL);
	}
}

/* It lists the padding of -fpatchable-function-entry, which nothing jumps to. */
static bool lists_padding(const struct rt_section *section)
{
	return section && !strcmp(section->name, "__patchable_function_entries");
}

static void apply_relocation(const struct rt_code *code, uint64_t place, uint64_t target)
{
	if (rt_binary_spans_code(code->binary, target) &&
	    !lists_padding(rt_binary_section(code->binary, place)))
		rt_reference_apply(code, NULL, target, RT_REF_RELOCATION);
}

static void apply_relocations(const struct rt_code *code, const struct rt_section *section,
			      Elf_Data *exports)
{
	Elf64_Rela entry;
	for (size_t at = 0; at + sizeof(entry) <= section->end - section->start;
	     at += sizeof(entry)) {
		memcpy(&entry, section->bytes + at, sizeof(entry));
		uint32_t type = ELF64_R_TYPE(entry.r_info);
		GElf_Sym symbol;
		if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE)
			apply_relocation(code, entry.r_offset, entry.r_addend);
		else if (type == R_X86_64_64 &&
			 gelf_getsym(exports, (int)ELF64_R_SYM(entry.r_info), &symbol) &&
			 symbol.st_shndx != SHN_UNDEF)
			apply_relocation(code, entry.r_offset, symbol.st_value + entry.r_addend);
	}
}

static void apply_relocated_word(const struct rt_code *code, uint64_t place)
{
	struct rt_dwarf_bytes word = rt_binary_bytes(code->binary, place);
	apply_relocation(code, place, rt_dwarf_fixed(&word, 8));
}

/* An even entry is an address. An odd one has a bit for each of the next 63 words. */
static void apply_packed_relocations(const struct rt_code *code, const struct rt_section *section)
{
	struct rt_dwarf_bytes entries = rt_binary_bytes(code->binary, section->start);
	for (uint64_t place = 0; entries.at < entries.end;) {
		uint64_t entry = rt_dwarf_fixed(&entries, 8);
		if (!(entry & 1)) {
			apply_relocated_word(code, entry);
			place = entry + 8;
			continue;
		}
		for (int bit = 1; bit < 64; bit++, place += 8) {
			if (entry >> bit & 1)
				apply_relocated_word(code, place);
		}
	}
}

static void apply_words(const struct rt_code *code, const struct rt_section *section)
{
	/* The kernel compares the instruction pointer with the bounds of a restartable sequence. */
	enum rt_reference_kind kind =
		strcmp(section->name, "__rseq_cs") ? RT_REF_NUMBER : RT_REF_ADDRESS;
	uint64_t word;
	for (size_t at = -section->start % sizeof(word);
	     at + sizeof(word) <= section->end - section->start; at += sizeof(word)) {
		memcpy(&word, section->bytes + at, sizeof(word));
		if (rt_binary_spans_code(code->binary, word))
			rt_reference_apply(code, NULL, word, kind);
	}
}

static void apply_probes(const struct rt_code *code)
{
	GElf_Shdr header;
	Elf_Data *notes = elf_getdata(
		rt_elf_file_section_named(&code->binary->file, ".note.stapsdt", &header), NULL);
	GElf_Nhdr note;
	uint64_t address;
	for (size_t at = 0, name, contents;
	     (at = gelf_getnote(notes, at, &note, &name, &contents));) {
		if (note.n_type != NOTE_PROBE || note.n_descsz < sizeof(address))
			continue;
		memcpy(&address, (const uint8_t *)notes->d_buf + contents, sizeof(address));
		rt_reference_apply(code, NULL, address, RT_REF_PROBE);
	}
}

void rt_references_apply_stored(const struct rt_code *code, const struct rt_symbol_table *symbols)
{
	const struct rt_binary *binary = code->binary;
	GElf_Shdr header;
	Elf_Data *exports =
		elf_getdata(rt_elf_file_section_of_type(&binary->file, SHT_DYNSYM, &header), NULL);
	apply_function_symbols(code, symbols);
	apply_exports(code, exports);
	apply_probes(code);
	RT_VECTOR_EACH (section, &binary->sections) {
		if (section->type == SHT_RELA)
			apply_relocations(code, section, exports);
		else if (section->type == SHT_RELR)
			apply_packed_relocations(code, section);
		else if (binary->is_fixed && section->type == SHT_PROGBITS &&
			 !lists_padding(section))
			apply_words(code, section);
	}
}
