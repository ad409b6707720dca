/* What a seccomp filter would do with a system call, and the calls that recording makes. */
#pragma once

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

struct rt_system_call {
	long number, arguments[6];
};

/* With the arguments that filters commonly look at. The loader's own calls are left out. */
static const struct rt_system_call rt_calls_to_start[] = {
	{SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC}},
	{SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC}},
	{SYS_connect, {0}},
	{SYS_getsockopt, {0, SOL_SOCKET, SO_PEERCRED}},
	{SYS_sendmsg, {0, 0, MSG_NOSIGNAL}},
	{SYS_memfd_create, {0, MFD_CLOEXEC | MFD_ALLOW_SEALING}},
	{SYS_ftruncate, {0}},
	{SYS_fcntl, {0, F_ADD_SEALS}},
	{SYS_fcntl, {0, F_OFD_GETLK}},
	{SYS_fcntl, {0, F_GETFL}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_SHARED}},
	{SYS_madvise, {0, 0, MADV_WIPEONFORK}},
	{SYS_madvise, {0, 0, MADV_DONTDUMP}},
	{SYS_madvise, {0, 0, MADV_POPULATE_WRITE}},
	{SYS_readlinkat, {AT_FDCWD}},
	{SYS_fstat, {0}},
	{SYS_prlimit64, {0}},
	{SYS_prctl, {PR_GET_NAME}},
	{SYS_futex, {0, FUTEX_WAIT}},
	{SYS_futex, {0, FUTEX_WAKE}},
	{SYS_tgkill, {0}},
	{SYS_getpid, {0}},
	{SYS_getppid, {0}},
	{SYS_gettid, {0}},
	{SYS_geteuid, {0}},
	{SYS_clock_gettime, {CLOCK_PROCESS_CPUTIME_ID}},
};

enum {
	RT_MOST_STATUS_BYTES = 8192
};

#define RT_UNKNOWN_FILTERS UINT32_MAX

/* From the text of /proc/PID/status. */
static inline uint32_t rt_filter_count(const char *status)
{
	static const char label[] = "\nSeccomp_filters:";
	const char *count = strstr(status, label);
	if (strstr(status, "\nSeccomp:\t0"))
		return 0;
	return count ? (uint32_t)strtoul(count + strlen(label), NULL, 10) : RT_UNKNOWN_FILTERS;
}

struct rt_bpf_machine {
	uint32_t accumulator, index, scratch[BPF_MEMWORDS];
};

static inline uint32_t rt_bpf_load(const struct rt_bpf_machine *machine,
				   const struct sock_filter *step, const struct seccomp_data *call)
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

static inline uint32_t rt_bpf_calculate(uint16_t code, uint32_t a, uint32_t b)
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

static inline uint32_t rt_bpf_jump_length(const struct sock_filter *step, uint32_t a, uint32_t b)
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
static inline uint32_t rt_bpf_run(const struct sock_filter *code, uint32_t length,
				  const struct seccomp_data *call)
{
	struct rt_bpf_machine machine = {0};
	for (uint64_t at = 0; at < length; at++) {
		const struct sock_filter *step = &code[at];
		uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.index : step->k;
		switch (BPF_CLASS(step->code)) {
		case BPF_LD:
			machine.accumulator = rt_bpf_load(&machine, step, call);
			break;
		case BPF_LDX:
			machine.index = rt_bpf_load(&machine, step, call);
			break;
		case BPF_ST:
			machine.scratch[step->k % BPF_MEMWORDS] = machine.accumulator;
			break;
		case BPF_STX:
			machine.scratch[step->k % BPF_MEMWORDS] = machine.index;
			break;
		case BPF_ALU:
			machine.accumulator =
				rt_bpf_calculate(step->code, machine.accumulator, operand);
			break;
		case BPF_JMP:
			at += rt_bpf_jump_length(step, machine.accumulator, operand);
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

static inline bool rt_filter_allows(const struct sock_filter *code, uint32_t length,
				    const struct seccomp_data *call)
{
	uint32_t action = rt_bpf_run(code, length, call) & SECCOMP_RET_ACTION_FULL;
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}
