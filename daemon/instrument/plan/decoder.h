/* Reduces x86-64 instructions to the few facts that patching needs. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

enum rt_operation {
	/* Does the same at any address, once a displacement from %rip is mended. */
	RT_OP_PLAIN,
	/* The same, and loads %rsp from memory. */
	RT_OP_SETS_STACK,
	RT_OP_NOP,
	RT_OP_BRANCH,
	RT_OP_JUMP,
	RT_OP_INDIRECT_JUMP,
	RT_OP_RETURN,
	/* From here on, none can be displaced. */
	RT_OP_CALL,
	RT_OP_INDIRECT_CALL,
	/* jrcxz, loop and xbegin. */
	RT_OP_FIXED_BRANCH,
	RT_OP_ENDBR,
	/* Its address is seen, as a system call's is. */
	RT_OP_FIXED,
	/* ud2 and hlt. */
	RT_OP_TRAP,
	RT_OP_BREAKPOINT,
	/* Far jumps, and returns that pop more than an address. */
	RT_OP_ODD_EXIT,
	RT_OP_INVALID,
};

/* Bits. The first three follow from the instruction, and the others from its place. */
enum rt_trait {
	RT_READS_FLAGS = 1,
	RT_WRITES_FLAGS = 2,
	RT_MAY_FAULT = 4,
	/* By .eh_frame, the return address is on top of the stack. */
	RT_FRAME_IS_EMPTY = 8,
	/* Control may arrive by a way that cannot be changed. */
	RT_PINNED = 16,
	/* It must stay where it is. */
	RT_FROZEN = 32,
	/* Why it is pinned: a jump table holds it, or some word holds its address. */
	RT_IN_TABLE = 64,
	RT_POINTED_AT = 128,
};

/* What is common to instructions that differ only in displacements and immediates. */
struct rt_form {
	uint8_t size;
	uint8_t operation;
	/* Where it has a displacement from its own end, or 0. */
	uint8_t relative_at;
	uint8_t traits;
	/* Where it has another displacement, and an immediate, of 32 bits or more; or 0. */
	uint8_t absolute_at, immediate_at;
	/* Where it has the last byte of a displacement from %rsp, or 0. */
	uint8_t stack_sign_at;
	bool is_lea : 1;
	/* It loads from `table(,%index,8)`. */
	bool indexes_words : 1;
};

/* For one thread. Zeroed to begin with. */
struct rt_x86_decoder {
	/* A trie of the bytes that decide a form, as Zydis takes ten times as long as a look-up. */
	RT_VECTOR(struct rt_x86_decoder_node { uint16_t next[256]; }) nodes;
	RT_VECTOR(struct rt_form) forms;
};

enum {
	/* In a node, marks the index of a form. */
	RT_X86_LEAF = 0x8000
};

void rt_x86_decoder_free(struct rt_x86_decoder *decoder);

struct rt_form rt_x86_decode_anew(struct rt_x86_decoder *decoder, const uint8_t *bytes,
				  size_t size);

/* Gives one byte of RT_OP_INVALID unless a whole instruction is there. `size` is not 0. */
static inline struct rt_form rt_x86_decode(struct rt_x86_decoder *decoder, const uint8_t *bytes,
					   size_t size)
{
	if (!decoder->nodes.count)
		return rt_x86_decode_anew(decoder, bytes, size);
	unsigned next = decoder->nodes.items->next[bytes[0]];
	for (size_t at = 1; next && next < RT_X86_LEAF && at < size; at++)
		next = decoder->nodes.items[next].next[bytes[at]];
	if (next >= RT_X86_LEAF && decoder->forms.items[next - RT_X86_LEAF].size <= size)
		return decoder->forms.items[next - RT_X86_LEAF];
	return rt_x86_decode_anew(decoder, bytes, size);
}

struct rt_x86_decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* With all its operands, hidden ones too. False if it is not an instruction. */
bool rt_x86_decode_fully(const uint8_t *bytes, size_t size, struct rt_x86_decoded *out);
