/* Appends the instructions that probes are made of. The caller has made room. */
#pragma once

#include "agent-clr/il/opcodes.h"
#include "agent-clr/rewrite/probes.h"

struct rt_probe_writer {
	const struct rt_probe_plan *plan;
	const struct rt_probe_tokens *tokens;
	uint8_t *start, *at;
};

static inline void rt_put(struct rt_probe_writer *writer, uint16_t opcode, uint64_t operand)
{
	struct rt_il_form form = rt_il_form_of(opcode);
	if (form.opcode_size == 2)
		*writer->at++ = RT_IL_ESCAPE;
	*writer->at++ = (uint8_t)opcode;
	for (size_t i = 0; i < form.operand_size; i++, operand >>= 8)
		*writer->at++ = (uint8_t)operand;
}

/* All that has been written since the last one. */
static inline struct rt_il_snippet rt_end_snippet(struct rt_probe_writer *writer,
						  uint16_t max_stack)
{
	struct rt_il_snippet snippet = {writer->start, writer->at - writer->start, max_stack};
	writer->start = writer->at;
	return snippet;
}

/* Gives what rt_land() takes, once the target is reached. */
static inline uint8_t *rt_put_branch(struct rt_probe_writer *writer, uint16_t opcode)
{
	rt_put(writer, opcode, 0);
	return writer->at;
}

static inline void rt_land(const struct rt_probe_writer *writer, uint8_t *branch_end)
{
	int32_t distance = (int32_t)(writer->at - branch_end);
	memcpy(branch_end - sizeof(distance), &distance, sizeof(distance));
}

static inline void rt_put_address(struct rt_probe_writer *writer, const void *address)
{
	rt_put(writer, RT_IL_LDC_I8, (uintptr_t)address);
	rt_put(writer, RT_IL_CONV_I, 0);
}

static inline void rt_put_quick_call(struct rt_probe_writer *writer, uint32_t signature,
				     const void *function)
{
	rt_put_address(writer, function);
	rt_put(writer, RT_IL_CALLI, signature);
}

/* Takes native ints and gives one. A function that has fewer than `signature` ignores the rest. */
static inline void rt_put_slow_call(struct rt_probe_writer *writer, uint32_t signature,
				    const void *function)
{
	rt_put(writer, RT_IL_LDC_I4_0, 0);
	rt_put_address(writer, function);
	rt_put(writer, RT_IL_CALLI, signature);
}

static inline void rt_put_number(struct rt_probe_writer *writer)
{
	const struct rt_instance_tree *tree = &writer->plan->method->instances;
	if (tree->levels)
		rt_put(writer, RT_IL_LDLOC, writer->plan->number_local);
	else
		rt_put(writer, RT_IL_LDC_I4, tree->root.number);
}
