#include "instrument/plan/decoder.h"

enum {
	STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
		       ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
	/* 2 MiB for each thread. */
	MAX_NODES = 4096,
};

void rt_x86_decoder_free(struct rt_x86_decoder *decoder)
{
	rt_vector_free(&decoder->nodes);
	rt_vector_free(&decoder->forms);
}

bool rt_x86_decode_fully(const uint8_t *bytes, size_t size, struct rt_x86_decoded *out)
{
	ZydisDecoder zydis;
	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&zydis, bytes, size, &out->instruction, out->operands));
}

static enum rt_operation operation_of_category(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
		return RT_OP_FIXED;
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_SYSRET:
		return RT_OP_ODD_EXIT;
	default:
		break;
	}
	if (instruction->raw.imm[0].is_relative) {
		/* The opcodes of jcc are 0x70 to 0x7f, and 0x0f then 0x80 to 0x8f. */
		unsigned row = instruction->opcode >> 4;
		return row == 7 || row == 8 ? RT_OP_BRANCH : RT_OP_FIXED_BRANCH;
	}
	/* A displacement from %eip wraps. */
	bool wraps = (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) &&
		     instruction->address_width != 64;
	return wraps ? RT_OP_FIXED : RT_OP_PLAIN;
}

static enum rt_operation operation_of(const ZydisDecodedInstruction *instruction)
{
	if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return RT_OP_ODD_EXIT;
	bool is_direct = instruction->raw.imm[0].is_relative;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return RT_OP_NOP;
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? RT_OP_JUMP : RT_OP_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return is_direct ? RT_OP_CALL : RT_OP_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
		return instruction->raw.imm[0].size ? RT_OP_ODD_EXIT : RT_OP_RETURN;
	case ZYDIS_MNEMONIC_ENDBR64:
		return RT_OP_ENDBR;
	case ZYDIS_MNEMONIC_INT3:
		return RT_OP_BREAKPOINT;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return RT_OP_TRAP;
	default:
		return operation_of_category(instruction);
	}
}

static uint8_t traits_of(const ZydisDecodedInstruction *instruction)
{
	const ZydisAccessedFlags *flags = instruction->cpu_flags;
	uint8_t traits = 0;
	if (flags && (flags->tested & STATUS_FLAGS))
		traits |= RT_READS_FLAGS;
	if (flags && ((flags->modified | flags->set_0 | flags->set_1) & STATUS_FLAGS))
		traits |= RT_WRITES_FLAGS;
	if (instruction->mnemonic == ZYDIS_MNEMONIC_DIV ||
	    instruction->mnemonic == ZYDIS_MNEMONIC_IDIV)
		traits |= RT_MAY_FAULT;
	return traits;
}

static void describe_memory(const ZydisDecodedInstruction *instruction,
			    const ZydisDecodedOperandMem *memory, struct rt_form *form)
{
	bool is_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;
	if (is_relative)
		form->relative_at = instruction->raw.disp.offset;
	else if (memory->base == ZYDIS_REGISTER_RSP && memory->disp.has_displacement)
		form->stack_sign_at =
			instruction->raw.disp.offset + instruction->raw.disp.size / 8 - 1;
	else if (instruction->raw.disp.size >= 32 && memory->disp.has_displacement)
		form->absolute_at = instruction->raw.disp.offset;
	form->is_lea = instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
	form->indexes_words |= !memory->base && memory->scale == 8 && !form->is_lea;
	if (!form->is_lea && !is_relative && memory->base != ZYDIS_REGISTER_RSP)
		form->traits |= RT_MAY_FAULT;
}

static bool sets_stack(const struct rt_x86_decoded *decoded)
{
	return decoded->instruction.meta.category == ZYDIS_CATEGORY_DATAXFER &&
	       decoded->operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       decoded->operands->reg.value == ZYDIS_REGISTER_RSP &&
	       decoded->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static struct rt_form form_of(const struct rt_x86_decoded *decoded)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	struct rt_form form = {
		.size = instruction->length,
		.operation = operation_of(instruction),
		.traits = traits_of(instruction),
	};
	if (form.operation == RT_OP_NOP)
		return form;
	if (form.operation == RT_OP_PLAIN && sets_stack(decoded))
		form.operation = RT_OP_SETS_STACK;
	if (instruction->raw.imm[0].is_relative)
		form.relative_at = instruction->raw.imm[0].offset;
	else if (instruction->raw.imm[0].size >= 32)
		form.immediate_at = instruction->raw.imm[0].offset;
	for (size_t i = 0; i < instruction->operand_count; i++) {
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			describe_memory(instruction, &decoded->operands[i].mem, &form);
	}
	return form;
}

/* How many of its first bytes decide an instruction's form. */
static size_t deciding_size(const ZydisDecodedInstruction *instruction)
{
	if (instruction->raw.disp.size)
		return instruction->raw.disp.offset;
	return instruction->raw.imm[0].size ? instruction->raw.imm[0].offset : instruction->length;
}

/* The trie only saves time, so it may be full, or find no memory. */
static bool has_room(struct rt_x86_decoder *decoder, size_t new_nodes)
{
	if (decoder->nodes.count + new_nodes > MAX_NODES || decoder->forms.count == RT_X86_LEAF)
		return false;
	struct rt_error *err = RT_VECTOR_RESERVE(&decoder->nodes, MAX_NODES)
				       ?: RT_VECTOR_RESERVE(&decoder->forms, RT_X86_LEAF);
	bool has_memory = !err;
	rt_error_free(err);
	return has_memory;
}

static uint16_t add_node(struct rt_x86_decoder *decoder)
{
	decoder->nodes.items[decoder->nodes.count] = (struct rt_x86_decoder_node){0};
	return decoder->nodes.count++;
}

static void remember(struct rt_x86_decoder *decoder, const uint8_t *key, size_t size,
		     struct rt_form form)
{
	if (!has_room(decoder, size))
		return;
	uint16_t node = decoder->nodes.count ? 0 : add_node(decoder);
	for (size_t at = 0; at + 1 < size; at++) {
		uint16_t *next = &decoder->nodes.items[node].next[key[at]];
		if (!*next)
			*next = add_node(decoder);
		node = *next;
	}
	decoder->nodes.items[node].next[key[size - 1]] = RT_X86_LEAF + decoder->forms.count;
	decoder->forms.items[decoder->forms.count++] = form;
}

struct rt_form rt_x86_decode_anew(struct rt_x86_decoder *decoder, const uint8_t *bytes, size_t size)
{
	struct rt_x86_decoded decoded;
	if (!rt_x86_decode_fully(bytes, size, &decoded))
		return (struct rt_form){.size = 1, .operation = RT_OP_INVALID};
	const struct rt_form form = form_of(&decoded);
	/* 3DNow! has its opcode last. */
	if (decoded.instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
		remember(decoder, bytes, deciding_size(&decoded.instruction), form);
	return form;
}
