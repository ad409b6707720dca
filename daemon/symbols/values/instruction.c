#include "symbols/values/instruction.h"

unsigned rt_register_number(ZydisRegister name)
{
	static const uint8_t general[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
	if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_X87)
		return RT_ST0;
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return general[whole - ZYDIS_REGISTER_RAX];
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
		return RT_XMM0 + (whole - ZYDIS_REGISTER_ZMM0);
	return RT_REGISTERS;
}

bool rt_decode_at(const struct rt_elf_file *file, uint64_t address, struct rt_decoded *out)
{
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	size_t size = sizeof(bytes);
	while (size && !rt_elf_file_read(file, address, bytes, size))
		size--;
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeFull(&decoder, bytes, size, &out->decoded, out->operands)))
		return false;
	out->next = address + out->decoded.length;
	return true;
}
