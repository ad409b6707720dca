/* The instruction set (ECMA-335 III). An opcode of two bytes is 0xfe00 plus its second byte. */
#pragma once

#include <stdint.h>

/* Those that the rewriter or a probe names. */
enum rt_il_opcode {
	RT_IL_NOP = 0x00,
	RT_IL_LDLOC_0 = 0x06,
	RT_IL_STLOC_0 = 0x0a,
	RT_IL_LDARGA_S = 0x0f,
	RT_IL_LDLOC_S = 0x11,
	RT_IL_LDLOCA_S = 0x12,
	RT_IL_STLOC_S = 0x13,
	RT_IL_LDNULL = 0x14,
	RT_IL_LDC_I4_0 = 0x16,
	RT_IL_LDC_I4 = 0x20,
	RT_IL_LDC_I8 = 0x21,
	RT_IL_DUP = 0x25,
	RT_IL_POP = 0x26,
	RT_IL_JMP = 0x27,
	RT_IL_CALL = 0x28,
	RT_IL_CALLI = 0x29,
	RT_IL_RET = 0x2a,
	RT_IL_BR_S = 0x2b,
	RT_IL_BRFALSE_S = 0x2c,
	RT_IL_BRTRUE_S = 0x2d,
	RT_IL_BR = 0x38,
	RT_IL_BRFALSE = 0x39,
	RT_IL_BRTRUE = 0x3a,
	RT_IL_BLT = 0x3f,
	RT_IL_SWITCH = 0x45,
	RT_IL_LDIND_U1 = 0x47,
	RT_IL_LDIND_U2 = 0x49,
	RT_IL_LDIND_U4 = 0x4b,
	RT_IL_LDIND_I8 = 0x4c,
	RT_IL_LDIND_I = 0x4d,
	RT_IL_LDIND_REF = 0x50,
	RT_IL_ADD = 0x58,
	RT_IL_OR = 0x60,
	RT_IL_SHL = 0x62,
	RT_IL_SHR_UN = 0x64,
	RT_IL_CONV_U4 = 0x6d,
	RT_IL_CONV_U8 = 0x6e,
	RT_IL_CALLVIRT = 0x6f,
	RT_IL_NEWOBJ = 0x73,
	RT_IL_LDFLD = 0x7b,
	RT_IL_LDFLDA = 0x7c,
	RT_IL_STFLD = 0x7d,
	RT_IL_MKREFANY = 0xc6,
	RT_IL_CONV_I = 0xd3,
	RT_IL_ENDFINALLY = 0xdc,
	RT_IL_LEAVE = 0xdd,
	RT_IL_LEAVE_S = 0xde,
	RT_IL_CONV_U = 0xe0,
	RT_IL_ESCAPE = 0xfe,
	RT_IL_CGT_UN = 0xfe03,
	RT_IL_LDFTN = 0xfe06,
	RT_IL_LDARG = 0xfe09,
	RT_IL_LDARGA = 0xfe0a,
	RT_IL_STARG = 0xfe0b,
	RT_IL_LDLOC = 0xfe0c,
	RT_IL_LDLOCA = 0xfe0d,
	RT_IL_STLOC = 0xfe0e,
	RT_IL_ENDFILTER = 0xfe11,
	RT_IL_TAIL = 0xfe14,
	RT_IL_RETHROW = 0xfe1a,
	RT_IL_SIZEOF = 0xfe1c,
	/* Ours: one entry of a switch's table, so that it is a branch like any other. */
	RT_IL_CASE = 0xffff,
};

enum rt_il_trait {
	RT_IL_BRANCHES = 1,
	/* Control never passes to the next instruction. */
	RT_IL_STOPS = 2,
	RT_IL_IS_PREFIX = 4,
};

struct rt_il_form {
	uint8_t opcode_size, operand_size, traits;
};

/* All zeros if there is no such opcode. */
struct rt_il_form rt_il_form_of(uint16_t opcode);

/* The twin of a short branch that has an operand of four bytes. */
uint16_t rt_il_long_branch(uint16_t opcode);
