#include "instrument/patch/stub_frames.h"

#include <dwarf.h>
#include <string.h>

enum {
	STACK_POINTER = 7,
	INSTRUCTION_POINTER = 16,
	/* Enough for the rules, which take 36 bytes more for each doubling of the origins. */
	RULE_BYTES = 2048,
	PUSH_BITS = 2,
	PUSH_MASK = (1 << PUSH_BITS) - 1,
	JUMP_BYTES = 5,
};

/* The rules search these, which follow them. */
struct origin {
	/* From the area's start, above PUSH_BITS for its pushes; and from the module's bias. */
	uint32_t stub, address;
};

struct writer {
	uint8_t *at;
};

#define PUT(writer, ...) \
	put(writer, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void put(struct writer *writer, const void *bytes, size_t size)
{
	writer->at = mempcpy(writer->at, bytes, size);
}

static void put_number(struct writer *writer, uint64_t number, size_t size)
{
	put(writer, &number, size);
}

static void push(struct writer *writer, uint64_t number)
{
	PUT(writer, DW_OP_const8u);
	put_number(writer, number, sizeof(uint64_t));
}

/* Gives the place of its length. */
static uint8_t *begin_record(struct writer *writer, const uint8_t *common)
{
	uint8_t *record = writer->at;
	put_number(writer, 0, sizeof(uint32_t));
	put_number(writer, common ? writer->at - common : 0, sizeof(uint32_t));
	return record;
}

static void end_record(struct writer *writer, uint8_t *record)
{
	while ((writer->at - record) % sizeof(uint64_t))
		PUT(writer, DW_CFA_nop);
	const uint32_t length = writer->at - record - sizeof(length);
	memcpy(record, &length, sizeof(length));
}

/* Its frame lies `depth` words down, as unwinders tell frames apart by their addresses. */
static uint8_t *begin_rule(struct writer *writer, const uint8_t *common, uint64_t start,
			   uint64_t size, uint8_t depth)
{
	uint8_t *record = begin_record(writer, common);
	put_number(writer, start, sizeof(uint64_t));
	put_number(writer, size, sizeof(uint64_t));
	PUT(writer, 0, DW_CFA_def_cfa_sf, STACK_POINTER, depth);
	return record;
}

/* Gives the start of an expression for the value of a register. */
static uint8_t *begin_value(struct writer *writer, uint8_t register_number)
{
	PUT(writer, DW_CFA_val_expression, register_number, 0, 0);
	return writer->at;
}

static void end_value(const struct writer *writer, uint8_t *expression)
{
	const size_t length = writer->at - expression;
	expression[-2] = 0x80 | (length & 0x7f);
	expression[-1] = length >> 7;
}

/* Leaves the address of the origin on the stack, above what is sought. */
static void put_bisection(struct writer *writer, uint64_t area, uint64_t origins, size_t count)
{
	PUT(writer, DW_OP_breg0 + INSTRUCTION_POINTER, 0);
	push(writer, area);
	PUT(writer, DW_OP_minus, DW_OP_lit0 + PUSH_BITS, DW_OP_shl, DW_OP_plus_uconst, PUSH_MASK);
	push(writer, origins);
	for (; count > 1; count -= count / 2) {
		PUT(writer, DW_OP_dup, DW_OP_const4u);
		put_number(writer, count / 2 * sizeof(struct origin), sizeof(uint32_t));
		PUT(writer, DW_OP_plus, DW_OP_dup, DW_OP_deref_size, sizeof(uint32_t), DW_OP_pick,
		    3, DW_OP_gt, DW_OP_bra, 1, 0, DW_OP_swap, DW_OP_drop);
	}
}

static void put_way_to_origin(struct writer *writer, uint64_t area, uint64_t origins, size_t count,
			      uint64_t bias)
{
	uint8_t *value = begin_value(writer, STACK_POINTER);
	put_bisection(writer, area, origins, count);
	PUT(writer, DW_OP_deref_size, 1, DW_OP_lit0 + PUSH_MASK, DW_OP_and,
	    DW_OP_lit0 + sizeof(uint64_t), DW_OP_mul, DW_OP_breg0 + STACK_POINTER, 0, DW_OP_plus);
	end_value(writer, value);

	value = begin_value(writer, INSTRUCTION_POINTER);
	put_bisection(writer, area, origins, count);
	PUT(writer, DW_OP_plus_uconst, offsetof(struct origin, address), DW_OP_deref_size,
	    sizeof(uint32_t));
	push(writer, bias);
	PUT(writer, DW_OP_plus);
	end_value(writer, value);
}

static void put_way_past_jump(struct writer *writer)
{
	uint8_t *value = begin_value(writer, STACK_POINTER);
	PUT(writer, DW_OP_breg0 + STACK_POINTER, 0);
	end_value(writer, value);

	value = begin_value(writer, INSTRUCTION_POINTER);
	PUT(writer, DW_OP_breg0 + INSTRUCTION_POINTER, 1, DW_OP_deref_size, sizeof(uint32_t),
	    DW_OP_const1u, 32, DW_OP_shl, DW_OP_const1u, 32, DW_OP_shra,
	    DW_OP_breg0 + INSTRUCTION_POINTER, JUMP_BYTES, DW_OP_plus);
	end_value(writer, value);
}

static void write_origins(struct origin *out, const struct rt_stub_table *table,
			  const struct rt_plan *plan)
{
	for (size_t i = 0; i < plan->functions.count; i++) {
		const struct rt_plan_range range = plan->functions.items[i].origins;
		for (uint32_t at = range.first; at < range.first + range.count; at++) {
			const struct rt_plan_origin *origin = &plan->origins.items[at];
			const uint32_t stub = table->functions[i].stub + origin->stub_offset;
			*out++ = (struct origin){stub << PUSH_BITS | origin->pushes,
						 origin->address};
		}
	}
}

size_t rt_stub_frames_size(const struct rt_plan *plan)
{
	return RULE_BYTES + (plan->origins.count * sizeof(struct origin));
}

void rt_stub_frames_write(struct rt_stub_area *area, const struct rt_plan *plan, uint64_t bias,
			  uint64_t address)
{
	uint8_t *start = (uint8_t *)area + area->frames;
	struct writer writer = {start};
	/* No index: .eh_frame follows at once, and has two rules. */
	PUT(&writer, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_omit, DW_EH_PE_omit, 4, 0, 0, 0);
	uint8_t *common = begin_record(&writer, NULL);
	PUT(&writer, 1, 'z', 'R', 'S', 0, 1, -(int)sizeof(uint64_t) & 0x7f, INSTRUCTION_POINTER, 1,
	    DW_EH_PE_absptr);
	end_record(&writer, common);

	uint8_t *rule = begin_rule(&writer, common, address, area->table, 1);
	put_way_to_origin(&writer, address, address + area->frames + RULE_BYTES,
			  plan->origins.count, bias);
	end_record(&writer, rule);
	/* The agent offers this one only for the jump of a patch. */
	rule = begin_rule(&writer, common, bias + plan->start, plan->end - plan->start, 2);
	put_way_past_jump(&writer);
	end_record(&writer, rule);
	write_origins((struct origin *)(start + RULE_BYTES),
		      (const struct rt_stub_table *)((uint8_t *)area + area->table), plan);
}
