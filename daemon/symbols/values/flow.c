#include "symbols/values/flow.h"

#include <sys/param.h>

#include "symbols/values/instruction.h"

enum {
	MOST_INSTRUCTIONS = 256,
	WORD = sizeof(uint64_t),
	/* Stands for the stack pointer once it has been aligned. It is no register's number. */
	ALIGNED_STACK = RT_REGISTERS,
};

static const struct rt_value_place unknown;

void rt_flow_begin(struct rt_flow *flow, bool has_frame_pointer)
{
	flow->cell_count = 0;
	flow->anchors = RT_REGISTER_BIT(RT_RSP) | RT_REGISTER_BIT(ALIGNED_STACK) |
			(has_frame_pointer ? RT_REGISTER_BIT(RT_RBP) : 0);
	for (unsigned number = 0; number < RT_REGISTERS; number++)
		flow->registers[number] = rt_in_register(number);
}

static bool is_high_byte(ZydisRegister name)
{
	return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

static struct rt_value_place narrowed(struct rt_value_place value, unsigned bytes)
{
	value.bytes = MIN(value.bytes, bytes);
	return value;
}

static struct rt_value_place zero_extended(struct rt_value_place value, unsigned bytes)
{
	if (value.bytes >= bytes) {
		value.mask &= rt_byte_mask(bytes);
		value.bytes = WORD;
	}
	return value;
}

static struct rt_value_place constant(uint64_t value)
{
	return (struct rt_value_place){RT_CONSTANT, 0, WORD, UINT64_MAX, (int64_t)value};
}

/* Unknown unless `value` points into the stack. */
static struct rt_value_place moved(const struct rt_flow *flow, struct rt_value_place value,
				   int64_t distance)
{
	if (value.form != RT_IN_REGISTER || value.bytes != WORD || value.mask != UINT64_MAX ||
	    !(flow->anchors & RT_REGISTER_BIT(value.base)) || distance != (int32_t)distance)
		return unknown;
	value.offset += distance;
	return value;
}

static struct rt_value_place address_of(const struct rt_flow *flow,
					const ZydisDecodedOperandMem *memory)
{
	if (ZydisRegisterGetClass(memory->base) != ZYDIS_REGCLASS_GPR64 || memory->index ||
	    memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
		return unknown;
	return moved(flow, flow->registers[rt_register_number(memory->base)], memory->disp.value);
}

static bool overlaps(const struct rt_flow_cell *cell, struct rt_value_place address, uint32_t size)
{
	return cell->address.base == address.base && cell->address.offset < address.offset + size &&
	       address.offset < cell->address.offset + cell->size;
}

static struct rt_value_place load(const struct rt_flow *flow, struct rt_value_place address,
				  uint32_t size)
{
	if (!address.form)
		return unknown;
	for (size_t i = flow->cell_count; i--;) {
		const struct rt_flow_cell *cell = &flow->cells[i];
		if (overlaps(cell, address, size))
			return cell->address.offset == address.offset
				       ? narrowed(cell->content, size)
				       : unknown;
	}
	return narrowed(rt_in_memory(address.base, address.offset), size);
}

/* False if that may have changed anything at all. */
static bool store(struct rt_flow *flow, struct rt_value_place address, uint32_t size,
		  struct rt_value_place value)
{
	if (!address.form || flow->cell_count == RT_FLOW_CELLS)
		return false;
	for (size_t i = 0; i < flow->cell_count; i++) {
		if (overlaps(&flow->cells[i], address, size))
			flow->cells[i].content = unknown;
	}
	flow->cells[flow->cell_count++] =
		(struct rt_flow_cell){address, narrowed(value, size), size};
	return true;
}

static struct rt_value_place read_operand(const struct rt_flow *flow,
					  const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return constant(operand->imm.value.u);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return load(flow, address_of(flow, &operand->mem), operand->size / 8);
	unsigned number = rt_register_number(operand->reg.value);
	if (number == RT_REGISTERS || is_high_byte(operand->reg.value))
		return unknown;
	return narrowed(flow->registers[number], operand->size / 8);
}

static bool write_operand(struct rt_flow *flow, const ZydisDecodedOperand *operand,
			  struct rt_value_place value)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return operand->mem.base == ZYDIS_REGISTER_RIP ||
		       store(flow, address_of(flow, &operand->mem), operand->size / 8, value);
	unsigned number = rt_register_number(operand->reg.value);
	value = is_high_byte(operand->reg.value) ? unknown : narrowed(value, operand->size / 8);
	if (ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR32)
		value = zero_extended(value, sizeof(uint32_t));
	if (number != RT_REGISTERS)
		flow->registers[number] = value;
	return true;
}

static bool spoil_results(struct rt_flow *flow, const struct rt_decoded *instruction)
{
	if (instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_REP)
		return false;
	for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    !write_operand(flow, operand, unknown))
			return false;
	}
	return true;
}

static struct rt_value_place pop(struct rt_flow *flow)
{
	struct rt_value_place *stack = &flow->registers[RT_RSP];
	struct rt_value_place value = load(flow, moved(flow, *stack, 0), WORD);
	*stack = moved(flow, *stack, WORD);
	return value;
}

static struct rt_value_place masked(struct rt_value_place value, struct rt_value_place mask)
{
	if (mask.form != RT_CONSTANT)
		return unknown;
	if (value.form == RT_IN_REGISTER && value.base == RT_RSP)
		return rt_in_register(ALIGNED_STACK);
	if (value.form == RT_IN_REGISTER && value.base == ALIGNED_STACK)
		return unknown;
	value.mask &= (uint64_t)mask.offset;
	return value;
}

/* The value that an instruction gives its first operand, where that can be told. */
static struct rt_value_place outcome(const struct rt_flow *flow,
				     const struct rt_decoded *instruction)
{
	const ZydisDecodedOperand *first = instruction->operands;
	const ZydisDecodedOperand *last = first + instruction->decoded.operand_count_visible - 1;
	const struct rt_value_place source = read_operand(flow, last);
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_MOVD:
	case ZYDIS_MNEMONIC_MOVQ:
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_MOVAPS:
	case ZYDIS_MNEMONIC_MOVAPD:
	case ZYDIS_MNEMONIC_VMOVD:
	case ZYDIS_MNEMONIC_VMOVQ:
	case ZYDIS_MNEMONIC_VMOVSS:
	case ZYDIS_MNEMONIC_VMOVSD:
	case ZYDIS_MNEMONIC_VMOVAPS:
	case ZYDIS_MNEMONIC_VMOVAPD:
		return instruction->decoded.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED ? unknown
										     : source;
	case ZYDIS_MNEMONIC_MOVZX:
		return zero_extended(source, last->size / 8);
	case ZYDIS_MNEMONIC_LEA:
		return address_of(flow, &last->mem);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (last->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return unknown;
		return moved(flow, read_operand(flow, first),
			     instruction->decoded.mnemonic == ZYDIS_MNEMONIC_ADD ? source.offset
										 : -source.offset);
	case ZYDIS_MNEMONIC_AND:
		return masked(read_operand(flow, first), source);
	case ZYDIS_MNEMONIC_XOR:
		return first->type == ZYDIS_OPERAND_TYPE_REGISTER && last->type == first->type &&
				       first->reg.value == last->reg.value
			       ? constant(0)
			       : unknown;
	default:
		return unknown;
	}
}

static bool execute(struct rt_flow *flow, const struct rt_decoded *instruction)
{
	struct rt_value_place *stack = &flow->registers[RT_RSP];
	const ZydisDecodedOperand *first = instruction->operands;
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH: {
		struct rt_value_place value = read_operand(flow, first);
		*stack = moved(flow, *stack, -WORD);
		return store(flow, *stack, WORD, value);
	}
	case ZYDIS_MNEMONIC_POP:
		return write_operand(flow, first, pop(flow));
	case ZYDIS_MNEMONIC_LEAVE:
		*stack = flow->registers[RT_RBP];
		flow->registers[RT_RBP] = pop(flow);
		return true;
	default: {
		struct rt_value_place value = instruction->decoded.operand_count_visible > 1
						      ? outcome(flow, instruction)
						      : unknown;
		return value.form ? write_operand(flow, first, value)
				  : spoil_results(flow, instruction);
	}
	}
}

/*
 * Whether it sets the flags to "equal" in any run that matters: a check of the stack's canary, or
 * that which skips a variadic function's saving of its vector registers.
 */
static bool finds_equal(const struct rt_decoded *instruction, bool *has_read_canary)
{
	const ZydisDecodedOperand *first = instruction->operands;
	ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
	*has_read_canary |= !!(instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS);
	if (mnemonic == ZYDIS_MNEMONIC_TEST)
		return first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       first->reg.value == ZYDIS_REGISTER_AL;
	return *has_read_canary && first->size == 64 &&
	       (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_CMP ||
		mnemonic == ZYDIS_MNEMONIC_XOR);
}

/* Runs up to a call or a return, and leaves that in `last`. */
static bool run(struct rt_flow *flow, const struct rt_elf_file *file, uint64_t address,
		struct rt_decoded *last)
{
	bool is_equal = false, has_read_canary = false;
	for (int count = 0; count < MOST_INSTRUCTIONS && rt_decode_at(file, address, last);
	     count++) {
		ZydisMnemonic mnemonic = last->decoded.mnemonic;
		if (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_RET)
			return true;
		address = last->next;
		bool jumps = mnemonic == ZYDIS_MNEMONIC_JMP ||
			     (is_equal && mnemonic == ZYDIS_MNEMONIC_JZ);
		if (jumps && last->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			address += last->operands[0].imm.value.u;
		else if (is_equal && mnemonic == ZYDIS_MNEMONIC_JNZ)
			continue;
		else if (last->decoded.meta.branch_type || !execute(flow, last))
			return false;
		if (last->decoded.cpu_flags && last->decoded.cpu_flags->modified)
			is_equal = finds_equal(last, &has_read_canary);
		else
			finds_equal(last, &has_read_canary);
	}
	return false;
}

bool rt_flow_to_call(struct rt_flow *flow, const struct rt_elf_file *file, uint64_t start,
		     uint64_t return_address)
{
	struct rt_decoded last;
	return run(flow, file, start, &last) && last.decoded.mnemonic == ZYDIS_MNEMONIC_CALL &&
	       last.next == return_address;
}

bool rt_flow_to_return(struct rt_flow *flow, const struct rt_elf_file *file, uint64_t start)
{
	struct rt_decoded last;
	return run(flow, file, start, &last) && last.decoded.mnemonic == ZYDIS_MNEMONIC_RET;
}

static bool holds(struct rt_value_place content, struct rt_value_place origin, uint64_t wanted)
{
	return content.form == origin.form && content.base == origin.base &&
	       content.offset == origin.offset &&
	       (content.mask & rt_byte_mask(content.bytes) & wanted) == wanted;
}

bool rt_flow_stores(const struct rt_elf_file *file, uint64_t start, struct rt_value_place origin,
		    struct rt_value_place slot)
{
	struct rt_flow flow;
	struct rt_decoded last;
	rt_flow_begin(&flow, false);
	/* A call that comes before any store is of _penter, which changes nothing. */
	if (run(&flow, file, start, &last) && last.decoded.mnemonic == ZYDIS_MNEMONIC_CALL &&
	    !flow.cell_count)
		run(&flow, file, last.next, &last);
	return holds(load(&flow, slot, 1), origin, 1);
}

/* Not below the stack pointer, which the hook's own frame overwrites. */
static struct rt_value_place reach(const struct rt_flow *flow, struct rt_value_place address)
{
	struct rt_value_place stack = moved(flow, flow->registers[RT_RSP], 0);
	if (stack.form && stack.base == address.base)
		return address.offset < stack.offset
			       ? unknown
			       : rt_in_memory(RT_RSP, address.offset - stack.offset);
	struct rt_value_place frame = moved(flow, flow->registers[RT_RBP], 0);
	if (frame.form && frame.base == address.base)
		return rt_in_memory(RT_RBP, address.offset - frame.offset);
	return unknown;
}

struct rt_value_place rt_flow_find(const struct rt_flow *flow, struct rt_value_place origin,
				   uint64_t wanted, rt_register_set readable)
{
	if (!origin.form)
		return unknown;
	for (unsigned number = 0; number < RT_REGISTERS; number++) {
		if (readable & RT_REGISTER_BIT(number) &&
		    holds(flow->registers[number], origin, wanted))
			return rt_in_register(number);
	}
	for (size_t i = 0; i < flow->cell_count; i++) {
		if (holds(flow->cells[i].content, origin, wanted))
			return reach(flow, flow->cells[i].address);
	}
	bool is_in_place =
		origin.form == RT_IN_MEMORY && holds(load(flow, origin, WORD), origin, wanted);
	return is_in_place ? reach(flow, origin) : unknown;
}
