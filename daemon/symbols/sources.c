#include "symbols/sources.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/debug_file.h"
#include "symbols/spans.h"

enum {
	MAX_SCOPE_DEPTH = 256
};

struct unit {
	Dwarf_Die die;
	/* NULL until `functions` is filled in. Then the file's own DWARF, or that of a .dwo. */
	Dwarf *holder;
	/* A span's value is the offset of a subprogram's DIE. */
	rt_spans functions;
};

struct rt_sources {
	Dwarf *dwarf, *shared_dwarf;
	struct rt_elf_file shared_file;
	RT_VECTOR(struct unit) units;
	/* A span's value is an index into `units`. Made here, as clang writes no .debug_aranges. */
	rt_spans unit_spans;
	/* libdw opens a .dwo by itself, which a confined reader must not. */
	bool may_open_files;
};

RT_DEFINE_CLEANUP(struct rt_sources, rt_sources_close)

static struct rt_error *add_ranges(rt_spans *spans, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		RT_TRY(rt_spans_add(spans, start, end, value));
	return NULL;
}

static struct rt_error *index_units(struct rt_sources *sources)
{
	Dwarf_Die die;
	uint8_t type;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(sources->dwarf, unit, &unit, NULL, &type, &die, NULL);) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		RT_TRY(RT_VECTOR_PUSH(&sources->units, (struct unit){.die = die}));
		RT_TRY(add_ranges(&sources->unit_spans, &die, sources->units.count - 1));
	}
	rt_spans_sort(&sources->unit_spans);
	return NULL;
}

/* NULL if the file is closed or has no DWARF. */
static Dwarf *open_dwarf(const struct rt_elf_file *file)
{
	Dwarf *dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	/* libdw trusts that these end in a zero byte, so make sure of it in our copy. */
	static const char *const string_sections[] = {".debug_str", ".debug_line_str",
						      ".zdebug_str", ".zdebug_line_str"};
	for (size_t i = 0; dwarf && i < RT_COUNT(string_sections); i++) {
		GElf_Shdr header;
		Elf_Data *data = elf_getdata(
			rt_elf_file_section_named(file, string_sections[i], &header), NULL);
		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
	return dwarf;
}

struct rt_error *rt_sources_open(const struct rt_elf_file *file,
				 const struct rt_debug_opener *opener, struct rt_sources **out)
{
	RT_CLEANUP(rt_sources_close_at) struct rt_sources *sources = calloc(1, sizeof(*sources));
	if (!sources)
		return rt_error_no_memory();
	sources->may_open_files = opener == &rt_debug_opener_direct;
	sources->dwarf = open_dwarf(file);
	if (sources->dwarf) {
		/* Left to itself libdw would map this file. */
		sources->shared_file = rt_debug_file_find_shared(sources->dwarf, opener);
		sources->shared_dwarf = open_dwarf(&sources->shared_file);
		dwarf_setalt(sources->dwarf, sources->shared_dwarf);
		RT_TRY(index_units(sources));
	}
	*out = RT_TAKE(sources);
	return NULL;
}

void rt_sources_close(struct rt_sources *sources)
{
	if (!sources)
		return;
	RT_VECTOR_EACH (unit, &sources->units)
		rt_vector_free(&unit->functions);
	rt_vector_free(&sources->units);
	rt_vector_free(&sources->unit_spans);
	dwarf_end(sources->dwarf);
	dwarf_end(sources->shared_dwarf);
	rt_elf_file_close(&sources->shared_file);
	free(sources);
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static struct rt_error *index_functions(struct unit *unit, Dwarf_Die *root)
{
	Dwarf_Die path[MAX_SCOPE_DEPTH];
	/* Offsets only grow in a sound tree; a corrupt sibling link must not repeat a subtree. */
	Dwarf_Off reached = 0;
	int depth = dwarf_child(root, &path[0]) ? -1 : 0;
	unit->functions.count = 0;
	while (depth >= 0 && dwarf_dieoffset(&path[depth]) > reached) {
		Dwarf_Die *die = &path[depth];
		reached = dwarf_dieoffset(die);
		int tag = dwarf_tag(die);
		if (tag == DW_TAG_subprogram)
			RT_TRY(add_ranges(&unit->functions, die, reached));
		if (may_hold_functions(tag) && depth + 1 < MAX_SCOPE_DEPTH &&
		    !dwarf_child(die, die + 1))
			depth++;
		else
			while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]))
				depth--;
	}
	rt_spans_sort(&unit->functions);
	unit->holder = dwarf_cu_getdwarf(root->cu);
	return NULL;
}

/* Drops "." and "x/.." by the text alone: the sources need not be on this machine. */
static void normalize(char *path)
{
	bool is_absolute = path[0] == '/';
	char *root = path + is_absolute, *to = root;
	size_t removable = 0;
	for (const char *from = root; *(from += strspn(from, "/"));) {
		size_t length = strcspn(from, "/");
		bool is_dot = length == 1 && from[0] == '.';
		bool is_parent = length == 2 && from[0] == '.' && from[1] == '.';
		if (is_parent && removable) {
			char *slash = memrchr(root, '/', to - root);
			to = slash ? slash : root;
			removable--;
		} else if (!is_dot && !(is_parent && is_absolute)) {
			if (to != root)
				*to++ = '/';
			memmove(to, from, length);
			to += length;
			removable += !is_parent;
		}
		from += length;
	}
	*to = '\0';
}

static bool set_place(Dwarf_Die *unit, const char *file, uint32_t line, struct rt_source_line *out)
{
	if (!file || !line)
		return false;
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	bool joins = file[0] != '/' && directory && directory[0] == '/';
	if (snprintf(out->file, sizeof(out->file), "%s%s%s", joins ? directory : "",
		     joins ? "/" : "", file) >= (int)sizeof(out->file)) {
		out->file[0] = '\0';
		return false;
	}
	normalize(out->file);
	out->line = line;
	return true;
}

/* Not dwarf_decl_file(), which refuses the file 0 of DWARF 5 that clang uses. */
static bool find_place(Dwarf_Die *die, unsigned file_name, unsigned line_name,
		       struct rt_source_line *out)
{
	Dwarf_Attribute file, line;
	Dwarf_Word file_index, line_number;
	Dwarf_Die unit;
	Dwarf_Files *files;
	size_t count;
	/* After LTO the attribute is in another unit than the code, with its own list of files. */
	if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &file_index) ||
	    dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &line_number) ||
	    !dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count))
		return false;
	return set_place(&unit, dwarf_filesrc(files, file_index, NULL, NULL), line_number, out);
}

static Dwarf_Addr row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static void read_row(Dwarf_Die *unit, Dwarf_Line *row, struct rt_source_line *out)
{
	int line;
	if (!dwarf_lineno(row, &line))
		set_place(unit, dwarf_linesrc(row, NULL, NULL), line, out);
}

/* Of the rows at a function's first byte, the first is its own; later ones may be inlined code. */
static void find_in_line_table(Dwarf_Die *unit, uint64_t address, struct rt_source_line *out)
{
	Dwarf_Lines *rows;
	size_t count;
	if (dwarf_getsrclines(unit, &rows, &count))
		return;
	size_t low = RT_BISECT(i, count, row_address(rows, i) < address);
	Dwarf_Line *row = NULL;
	for (bool ends; !row && low < count && row_address(rows, low) == address; low++)
		if (!dwarf_lineendsequence(dwarf_onesrcline(rows, low), &ends) && !ends)
			row = dwarf_onesrcline(rows, low);
	read_row(unit, row ?: dwarf_getsrc_die(unit, address), out);
}

/* What holds an address. */
struct holders {
	/* NULL if no unit does. */
	Dwarf_Die *unit;
	bool has_function;
	Dwarf_Die function;
};

static struct rt_error *find_holders(struct rt_sources *sources, uint64_t address,
				     struct holders *out)
{
	*out = (struct holders){0};
	const struct rt_span *span = rt_spans_find(&sources->unit_spans, address);
	if (!span)
		return NULL;
	struct unit *unit = &sources->units.items[span->value];
	if (!unit->holder)
		RT_TRY(index_functions(unit, &unit->die));
	out->unit = &unit->die;
	span = rt_spans_find(&unit->functions, address);
	out->has_function = span && dwarf_offdie(unit->holder, span->value, &out->function);
	return NULL;
}

struct rt_error *rt_sources_find(struct rt_sources *sources, uint64_t function_address,
				 struct rt_source_line *out)
{
	out->file[0] = '\0';
	out->line = 0;
	struct holders holders;
	RT_TRY(find_holders(sources, function_address, &holders));
	if (holders.unit && !(holders.has_function &&
			      find_place(&holders.function, DW_AT_decl_file, DW_AT_decl_line, out)))
		find_in_line_table(holders.unit, function_address, out);
	return NULL;
}

/* Only on demand, as libdw maps the file, and a build may be rewriting it. */
static struct rt_error *open_split_unit(struct rt_sources *sources, uint64_t address)
{
	const struct rt_span *span = rt_spans_find(&sources->unit_spans, address);
	struct unit *unit = span ? &sources->units.items[span->value] : NULL;
	uint8_t type;
	Dwarf_Die split;
	if (!unit || !sources->may_open_files || (unit->holder && unit->holder != sources->dwarf) ||
	    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton || !split.cu)
		return NULL;
	return index_functions(unit, &split);
}

struct rt_error *rt_sources_function(struct rt_sources *sources, uint64_t address, Dwarf_Die *out,
				     bool *is_found)
{
	RT_TRY(open_split_unit(sources, address));
	struct holders holders;
	RT_TRY(find_holders(sources, address, &holders));
	*out = holders.function;
	*is_found = holders.has_function;
	return NULL;
}

static bool find_inner_scope(Dwarf_Die *scope, uint64_t address, Dwarf_Die *out)
{
	Dwarf_Off reached = 0;
	for (int end = dwarf_child(scope, out); !end && dwarf_dieoffset(out) > reached;
	     end = dwarf_siblingof(out, out)) {
		reached = dwarf_dieoffset(out);
		if (dwarf_haspc(out, address) > 0)
			return true;
	}
	return false;
}

static const char *name_of(Dwarf_Die *copy)
{
	static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
	const char *name = NULL;
	Dwarf_Attribute attribute;
	for (size_t i = 0; !name && i < RT_COUNT(names); i++)
		name = dwarf_formstring(dwarf_attr_integrate(copy, names[i], &attribute));
	return name ?: "[unknown]";
}

struct rt_error *rt_sources_visit_frames(struct rt_sources *sources, uint64_t address,
					 rt_source_frame_visitor *visit, void *context)
{
	struct holders holders;
	RT_TRY(find_holders(sources, address, &holders));
	struct rt_source_frame frame = {0};
	if (holders.unit)
		read_row(holders.unit, dwarf_getsrc_die(holders.unit, address), &frame.place);

	Dwarf_Die scopes[MAX_SCOPE_DEPTH] = {holders.function};
	size_t depth = 0;
	while (holders.has_function && depth + 1 < MAX_SCOPE_DEPTH &&
	       find_inner_scope(&scopes[depth], address, &scopes[depth + 1]))
		depth++;
	for (; depth; depth--) {
		if (dwarf_tag(&scopes[depth]) != DW_TAG_inlined_subroutine)
			continue;
		frame.inlined = name_of(&scopes[depth]);
		RT_TRY(visit(context, &frame));
		frame = (struct rt_source_frame){0};
		find_place(&scopes[depth], DW_AT_call_file, DW_AT_call_line, &frame.place);
	}
	return visit(context, &frame);
}
