/* One x86-64 instruction of a file. */
#pragma once

#include <Zydis/Zydis.h>

#include "symbols/elf_file.h"
#include "symbols/values/place.h"

struct rt_decoded {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t next;
};

/* False if there is none at `address`. */
bool rt_decode_at(const struct rt_elf_file *file, uint64_t address, struct rt_decoded *out);

/* The rt_register that this is, or is a part of; else RT_REGISTERS. */
unsigned rt_register_number(ZydisRegister name);
