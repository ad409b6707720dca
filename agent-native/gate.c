#include "agent-native/gate.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>

#include "agent-native/arch/arch.h"

/* As many as the kernel takes for one thread. A filter is kept as its length, and then its code. */
enum {
	MOST_INSTRUCTIONS = 1 << 15
};
static struct sock_filter filters[MOST_INSTRUCTIONS];
static _Atomic uint32_t filters_size;

struct machine {
	uint32_t accumulator, index, scratch[BPF_MEMWORDS];
};

static uint32_t load(const struct machine *machine, const struct sock_filter *step,
		     const struct seccomp_data *call)
{
	uint32_t value = step->k;
	if (BPF_MODE(step->code) == BPF_ABS && step->k <= sizeof(*call) - sizeof(value))
		memcpy(&value, (const char *)call + step->k, sizeof(value));
	else if (BPF_MODE(step->code) == BPF_MEM)
		value = machine->scratch[step->k % BPF_MEMWORDS];
	else if (BPF_MODE(step->code) == BPF_LEN)
		value = sizeof(*call);
	return value;
}

static uint32_t calculate(uint16_t code, uint32_t a, uint32_t b)
{
	switch (BPF_OP(code)) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		return b ? a / b : 0;
	case BPF_OR:
		return a | b;
	case BPF_AND:
		return a & b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << b % 32;
	case BPF_RSH:
		return a >> b % 32;
	default:
		return -a;
	}
}

static uint32_t jump_length(const struct sock_filter *step, uint32_t a, uint32_t b)
{
	switch (BPF_OP(step->code)) {
	case BPF_JA:
		return step->k;
	case BPF_JEQ:
		return a == b ? step->jt : step->jf;
	case BPF_JGT:
		return a > b ? step->jt : step->jf;
	case BPF_JGE:
		return a >= b ? step->jt : step->jf;
	default:
		return a & b ? step->jt : step->jf;
	}
}

/* Classic BPF. The kernel refuses a filter that runs off its end, so that forbids nothing. */
static uint32_t run_filter(const struct sock_filter *code, uint32_t length,
			   const struct seccomp_data *call)
{
	struct machine machine = {0};
	for (uint64_t at = 0; at < length; at++) {
		const struct sock_filter *step = &code[at];
		uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.index : step->k;
		switch (BPF_CLASS(step->code)) {
		case BPF_LD:
			machine.accumulator = load(&machine, step, call);
			break;
		case BPF_LDX:
			machine.index = load(&machine, step, call);
			break;
		case BPF_ST:
			machine.scratch[step->k % BPF_MEMWORDS] = machine.accumulator;
			break;
		case BPF_STX:
			machine.scratch[step->k % BPF_MEMWORDS] = machine.index;
			break;
		case BPF_ALU:
			machine.accumulator = calculate(step->code, machine.accumulator, operand);
			break;
		case BPF_JMP:
			at += jump_length(step, machine.accumulator, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(step->code) == BPF_A ? machine.accumulator : step->k;
		default:
			if (BPF_MISCOP(step->code) == BPF_TAX)
				machine.index = machine.accumulator;
			else
				machine.accumulator = machine.index;
		}
	}
	return SECCOMP_RET_ALLOW;
}

bool rt_gate_allows(long number, const long arguments[static 6])
{
	/* Acquire: the size is stored after the filter. */
	uint32_t size = atomic_load_explicit(&filters_size, memory_order_acquire);
	if (!size)
		return true;
	struct seccomp_data call = {.nr = (int)number, .arch = RT_AUDIT_ARCH};
	memcpy(call.args, arguments, sizeof(call.args));
	for (uint32_t at = 0; at < size; at += 1 + filters[at].k) {
		uint32_t action = run_filter(&filters[at + 1], filters[at].k, &call) &
				  SECCOMP_RET_ACTION_FULL;
		if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
			return false;
	}
	return true;
}

bool rt_gate_add_filter(const struct sock_fprog *filter)
{
	uint32_t size = filters_size;
	/* Each thread of a program may install the same one. */
	for (uint32_t at = 0; at < size; at += 1 + filters[at].k) {
		if (filters[at].k == filter->len &&
		    !memcmp(&filters[at + 1], filter->filter, filter->len * sizeof(filters[0])))
			return true;
	}
	if (size + 1 + filter->len > MOST_INSTRUCTIONS)
		return false;
	filters[size].k = filter->len;
	memcpy(&filters[size + 1], filter->filter, filter->len * sizeof(filters[0]));
	atomic_store_explicit(&filters_size, size + 1 + filter->len, memory_order_release);
	return true;
}

long rt_gate_call(long number, const long arguments[static 6])
{
	enum {
		MOST_ERRNO = 4095
	};
	long result =
		rt_gate_allows(number, arguments) ? rt_system_call(number, arguments) : -EPERM;
	if (result >= 0 || result < -MOST_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}
