#include "instrument/plan/address_uses.h"

#include "symbols/imports.h"
#include "symbols/machine.h"

enum {
	/* For each address, over all its ways. */
	MOST_STEPS = 128,
	MOST_WAYS = 16,
	MOST_CALLS_DEEP = 2,
	MOST_SLOTS = 4,
};

#define BIT(name) (1U << (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX))
#define ARGUMENTS (BIT(RDI) | BIT(RSI) | BIT(RDX) | BIT(RCX) | BIT(R8) | BIT(R9))
#define KEPT_BY_CALLS (BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15))

/* A way that the address takes: what holds it, or one a little above it, before an instruction. */
struct way {
	const struct rt_part *part;
	const struct rt_instruction *instruction;
	unsigned registers, depth;
	/* A constant has been added to it, as a loop does. */
	bool has_advanced;
	/* Offsets from the frame pointer, where code that is not optimized keeps all; or 0. */
	int32_t slots[MOST_SLOTS];
};

struct pursuit {
	const struct rt_code *code;
	const rt_numbers *reading_imports;
	/* Every way that was begun, so that a loop is followed once. */
	struct way ways[MOST_WAYS];
	size_t way_count;
	enum rt_address_use use;
};

bool rt_ends_code_section(const struct rt_binary *binary, uint64_t address)
{
	const struct rt_section *section = rt_binary_section(binary, address - 1);
	return section && section->is_code && section->end == address;
}

bool rt_is_landmark(const struct rt_code *code, uint64_t address)
{
	const struct rt_binary *binary = code->binary;
	if (address < binary->code_start || address > binary->code_end)
		return address == binary->start;
	const struct rt_part *part = rt_code_part_at(code, address);
	return (part && part->start == address) || rt_ends_code_section(binary, address);
}

static struct rt_error *add_if_reader(void *out, const char *name, uint64_t slot)
{
	static const char *const readers[] = {
		"memcpy", "memmove", "mempcpy",	     "memcmp", "bcmp",	 "memmem",
		"crc32",  "adler32", "__memcpy_chk", "fwrite", "memchr", "__memmove_chk",
	};
	for (size_t i = 0; i < RT_COUNT(readers); i++) {
		if (strcmp(name, readers[i]) == 0)
			return RT_VECTOR_PUSH((rt_numbers *)out, slot);
	}
	return NULL;
}

struct rt_error *rt_find_reading_imports(const struct rt_binary *binary, rt_numbers *out)
{
	return rt_imports_visit(&binary->file, add_if_reader, out);
}

static unsigned bit_of(ZydisRegister name)
{
	const unsigned number = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
				ZYDIS_REGISTER_RAX;
	return number <= ZYDIS_REGISTER_R15 - ZYDIS_REGISTER_RAX ? 1U << number : 0;
}

static int32_t slot_of(const ZydisDecodedOperand *operand)
{
	const bool is_slot = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			     operand->mem.base == ZYDIS_REGISTER_RBP && !operand->mem.index;
	return is_slot ? (int32_t)operand->mem.disp.value : 0;
}

/* MOST_SLOTS if it has none such. */
static size_t find_slot(const struct way *way, int32_t slot)
{
	size_t at = 0;
	while (at < MOST_SLOTS && way->slots[at] != slot)
		at++;
	return at;
}

/* Checks of a function's type read just below it, and so does a call through a C++ member pointer.
 */
static bool points_at_it(const struct way *way, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       (operand->mem.disp.value >= 0 || way->has_advanced) &&
	       way->registers & (bit_of(operand->mem.base) |
				 (operand->mem.scale == 1 ? bit_of(operand->mem.index) : 0));
}

static bool holds_it(const struct way *way, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return way->registers & bit_of(operand->reg.value);
	return slot_of(operand) && find_slot(way, slot_of(operand)) < MOST_SLOTS;
}

static void assign(struct way *way, const ZydisDecodedOperand *operand, bool holds)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		const unsigned bit = bit_of(operand->reg.value);
		way->registers = holds ? way->registers | bit : way->registers & ~bit;
	} else if (slot_of(operand)) {
		const size_t at = find_slot(way, holds_it(way, operand) ? slot_of(operand) : 0);
		if (at < MOST_SLOTS)
			way->slots[at] = holds ? slot_of(operand) : 0;
	}
}

/* Whether the instruction gives its first operand the address. */
static bool passes_it_on(const struct way *way, const struct rt_x86_decoded *decoded)
{
	const ZydisDecodedOperand *operands = decoded->operands;
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return holds_it(way, &operands[1]);
	case ZYDIS_MNEMONIC_LEA:
		return points_at_it(way, &operands[1]);
	case ZYDIS_MNEMONIC_ADD:
		return holds_it(way, &operands[0]) || holds_it(way, &operands[1]);
	case ZYDIS_MNEMONIC_INC:
		return holds_it(way, &operands[0]);
	default:
		return false;
	}
}

static bool measures_it(const struct pursuit *pursuit, const struct way *way,
			const struct rt_x86_decoded *decoded)
{
	const ZydisDecodedOperand *from = decoded->operands, *less = from + 1;
	return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_SUB && holds_it(way, from) &&
	       (less->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
		rt_is_landmark(pursuit->code, less->imm.value.u));
}

static void execute(struct pursuit *pursuit, struct way *way, const struct rt_x86_decoded *decoded)
{
	const bool passes = passes_it_on(way, decoded);
	const struct way before = *way;
	way->has_advanced |= passes && holds_it(way, decoded->operands) &&
			     (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_INC ||
			      decoded->instruction.raw.imm[0].size);
	if (measures_it(pursuit, way, decoded))
		pursuit->use = RT_ADDRESS_MEASURED;
	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (points_at_it(&before, operand) && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			pursuit->use = RT_ADDRESS_READ;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			assign(way, operand, passes && !i);
	}
	/* It is kept for later, as a callback is. */
	if (passes && decoded->operands->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	    !slot_of(decoded->operands))
		*way = (struct way){.part = way->part, .instruction = way->instruction};
}

static void begin_way(struct pursuit *pursuit, struct way way, uint64_t address)
{
	way.part = rt_code_part_at(pursuit->code, address);
	if (!way.part || pursuit->way_count == MOST_WAYS)
		return;
	way.instruction = rt_part_instruction_at(way.part, address);
	for (size_t i = 0; i < pursuit->way_count; i++) {
		if (pursuit->ways[i].instruction == way.instruction)
			return;
	}
	pursuit->ways[pursuit->way_count++] = way;
}

static bool is_reading_import(const struct pursuit *pursuit, uint64_t target)
{
	const struct rt_dwarf_bytes stub = rt_binary_bytes(pursuit->code->binary, target);
	const uint64_t slot = stub.end - stub.at >= RT_MACHINE_STUB
				      ? rt_machine_find(EM_X86_64)->stub_slot(stub.at, target)
				      : 0;
	RT_VECTOR_EACH (import, pursuit->reading_imports) {
		if (*import == target || *import == slot)
			return true;
	}
	return false;
}

static void transfer(struct pursuit *pursuit, struct way *way)
{
	const struct rt_instruction *instruction = way->instruction;
	const bool calls = rt_is_call(instruction->operation);
	const uint64_t target =
		instruction->relative_at ? rt_instruction_target(way->part, instruction) : 0;
	if (way->registers & (BIT(RDI) | BIT(RSI)) && target && is_reading_import(pursuit, target))
		pursuit->use = RT_ADDRESS_READ;
	else if (!calls)
		begin_way(pursuit, *way, target);
	else if (way->registers & ARGUMENTS && way->depth < MOST_CALLS_DEEP)
		begin_way(pursuit,
			  (struct way){.registers = way->registers & ARGUMENTS,
				       .depth = way->depth + 1},
			  target);
	way->registers &= calls ? KEPT_BY_CALLS : ~0U;
}

static bool is_lost(const struct way *way)
{
	return !way->registers &&
	       memcmp(way->slots, (int32_t[MOST_SLOTS]){0}, sizeof(way->slots)) == 0;
}

static bool decode(const struct way *way, struct rt_x86_decoded *out)
{
	return rt_x86_decode_fully(rt_instruction_bytes(way->part, way->instruction),
				   way->instruction->size, out);
}

static bool step_on(struct way *way)
{
	if (!rt_may_fall_through(way->instruction->operation))
		return false;
	way->instruction++;
	return way->instruction < way->part->instructions + way->part->instruction_count &&
	       !is_lost(way);
}

enum rt_address_use rt_address_use_from(const struct rt_code *code,
					const rt_numbers *reading_imports,
					const struct rt_part *part,
					const struct rt_instruction *instruction)
{
	struct pursuit pursuit = {.code = code, .reading_imports = reading_imports};
	struct way way = {.part = part, .instruction = instruction};
	struct rt_x86_decoded decoded;
	if (!decode(&way, &decoded) || (decoded.instruction.mnemonic != ZYDIS_MNEMONIC_LEA &&
					decoded.instruction.mnemonic != ZYDIS_MNEMONIC_MOV))
		return RT_ADDRESS_NOT_READ;
	assign(&way, decoded.operands, true);
	bool goes_on = step_on(&way);
	for (size_t steps = 0, next = 0; steps < MOST_STEPS && !pursuit.use; steps++) {
		if (!goes_on && next == pursuit.way_count)
			break;
		if (!goes_on)
			way = pursuit.ways[next++];
		const enum rt_operation operation = way.instruction->operation;
		if (rt_is_call(operation) || rt_is_direct_jump(operation) ||
		    operation == RT_OP_INDIRECT_JUMP)
			transfer(&pursuit, &way);
		else if (operation == RT_OP_PLAIN && decode(&way, &decoded))
			execute(&pursuit, &way, &decoded);
		goes_on = step_on(&way);
	}
	return pursuit.use;
}
