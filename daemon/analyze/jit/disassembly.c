#include "analyze/jit/disassembly.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"

struct listing {
	const struct rt_jit *jit;
	const struct rt_jit_version *version;
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	/* From an address to the text that names it; and the offsets, plus one, of labels. */
	struct rt_map targets, labels;
};

static void end_listing(struct listing *listing)
{
	rt_map_free(&listing->targets);
	rt_map_free(&listing->labels);
}

static struct rt_error *begin_listing(struct listing *listing)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
		{ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
		{ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
	};
	ZydisDecoderInit(&listing->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisFormatterInit(&listing->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < RT_COUNT(style); i++)
		ZydisFormatterSetProperty(&listing->formatter, style[i].property, style[i].value);

	const Rt__Compilation *stored = listing->version->stored;
	for (size_t i = 0; i < stored->n_target_addresses; i++) {
		if (!stored->target_addresses[i])
			continue;
		uint64_t *name = rt_map_at(&listing->targets, stored->target_addresses[i]);
		if (!name)
			return rt_error_no_memory();
		*name = stored->target_names[i];
	}
	return NULL;
}

/* Zydis has "jnle" where the runtime's own listing, like most compilers, has "jg". */
static void respell_condition(char *text)
{
	static const char *const families[] = {"j", "set", "cmov"};
	static const char *const conditions[][2] = {
		{"z ", "e "},	{"nz ", "ne "}, {"nb ", "ae "},
		{"nbe ", "a "}, {"nl ", "ge "}, {"nle ", "g "},
	};
	for (size_t i = 0; i < RT_COUNT(families); i++) {
		if (strncmp(text, families[i], strlen(families[i])) != 0)
			continue;
		char *at = text + strlen(families[i]);
		for (size_t k = 0; k < RT_COUNT(conditions); k++) {
			size_t old = strlen(conditions[k][0]), new = strlen(conditions[k][1]);
			if (strncmp(at, conditions[k][0], old) == 0)
				memmove(mempcpy(at, conditions[k][1], new), at + old,
					strlen(at + old) + 1);
		}
	}
}

/* The address that its last operand gives or reads, or 0. */
static uint64_t address_in(const ZydisDisassembledInstruction *decoded)
{
	if (!decoded->info.operand_count_visible)
		return 0;
	const ZydisDecodedOperand *last =
		&decoded->operands[decoded->info.operand_count_visible - 1];
	ZyanU64 address;
	if (ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->info, last, decoded->runtime_address,
						  &address)))
		return address;
	return last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? last->imm.value.u : 0;
}

/* Without tiers, code that is ready is called directly, and has no stub that names it. */
static const char *name_code(const struct listing *listing, uint64_t address)
{
	const struct rt_jit *jit = listing->jit;
	const uint64_t *place =
		rt_map_find(&jit->by_address, rt_jit_code_key(listing->version->process, address));
	if (place)
		return jit->versions.items[*place].name;
	const Rt__Compilation *stored = listing->version->stored;
	if (stored->origin != RT__ORIGIN__ORIGIN_APPLICATION && stored->tier == RT__TIER__TIER_0)
		return NULL;
	return stored->tier == RT__TIER__TIER_OPTIMIZED
		       ? "a runtime helper, or code that was compiled earlier"
		       : "a runtime helper";
}

static struct rt_error *name_address(struct listing *listing,
				     const ZydisDisassembledInstruction *decoded,
				     struct rt_instruction *out)
{
	const Rt__Compilation *stored = listing->version->stored;
	uint64_t address = address_in(decoded), offset = address - stored->address;
	bool is_branch = decoded->info.raw.imm[0].is_relative;
	if (is_branch && offset < stored->code.len) {
		snprintf(out->text, sizeof(out->text), "%s L%04" PRIx64,
			 ZydisMnemonicGetString(decoded->info.mnemonic), offset);
		return rt_map_at(&listing->labels, offset + 1) ? NULL : rt_error_no_memory();
	}
	const uint64_t *name = address ? rt_map_find(&listing->targets, address) : NULL;
	if (name)
		out->target = listing->version->texts[*name];
	else if (is_branch)
		out->target = name_code(listing, address);
	return NULL;
}

static struct rt_error *decode(struct listing *listing, struct rt_instruction *out)
{
	const Rt__Compilation *stored = listing->version->stored;
	const uint8_t *bytes = stored->code.data + out->offset;
	ZydisDisassembledInstruction decoded = {.runtime_address = stored->address + out->offset};
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&listing->decoder, bytes,
					       stored->code.len - out->offset, &decoded.info,
					       decoded.operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(
		    &listing->formatter, &decoded.info, decoded.operands,
		    decoded.info.operand_count_visible, out->text, sizeof(out->text),
		    decoded.runtime_address, NULL))) {
		out->size = 1;
		snprintf(out->text, sizeof(out->text), "db 0x%02x", *bytes);
		return NULL;
	}
	out->size = decoded.info.length;
	RT_TRY(name_address(listing, &decoded, out));
	respell_condition(out->text);
	return NULL;
}

struct rt_error *rt_disassemble(const struct rt_jit *jit, const struct rt_jit_version *version,
				rt_instructions *out)
{
	const Rt__Compilation *stored = version->stored;
	RT_CLEANUP(end_listing) struct listing listing = {.jit = jit, .version = version};
	RT_TRY(begin_listing(&listing));
	out->count = 0;
	struct rt_instruction next = {.file = ""};
	for (size_t mapped = 0; next.offset < stored->code.len; next.offset += next.size) {
		for (; mapped < stored->n_lines && stored->lines[mapped] <= next.offset;
		     mapped += 3) {
			next.file = version->texts[stored->lines[mapped + 1]];
			next.line = stored->lines[mapped + 2];
		}
		next.target = NULL;
		RT_TRY(decode(&listing, &next));
		RT_TRY(RT_VECTOR_PUSH(out, next));
	}
	RT_VECTOR_EACH (instruction, out)
		instruction->has_label = rt_map_find(&listing.labels, instruction->offset + 1);
	return NULL;
}
