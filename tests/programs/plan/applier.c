/*
 * Preloaded, it applies the script that RT_SCRIPT names, with hooks that check each leave against a
 * shadow stack. With RT_STEPPING it patches and unpatches at random between single steps.
 */
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "script.h"

struct call {
	struct rt_script_function *function;
	uintptr_t stack;
};

static struct rt_script *script;
static struct rt_script_arrays arrays;
static uintptr_t bias;
static bool is_patched;
static __thread struct call calls[8192];
static __thread size_t depth;

/* They spoil all that a hook may: the flags, and the stack below them. */
__asm__(".irp name, enter, leave\n"
	"hook_\\name:\n"
	".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n push %\\register\n .endr\n"
	"lea 72(%rsp), %rdi\n"
	"call count_\\name\n"
	"mov $16, %ecx\n"
	"1: movq $-1, -136(%rsp, %rcx, 8)\n loop 1b\n"
	"xor %eax, %eax\n stc\n"
	".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n pop %\\register\n .endr\n"
	"ret\n"
	".endr\n"
	"hook_nothing: cmp %eax, %eax\n stc\n ret\n");
void hook_enter(void), hook_leave(void), hook_nothing(void);

static void count(uint64_t *counter) /* NOLINT(readability-non-const-parameter) */
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static struct call call_at(const uintptr_t *stack)
{
	struct rt_script_function *function = arrays.functions;
	for (size_t left = script->function_count; left > 1; left -= left / 2)
		function += bias + function[left / 2].stub < *stack ? left / 2 : 0;
	return (struct call){function, (uintptr_t)stack};
}

static void unwind_below(uintptr_t stack)
{
	while (depth && calls[depth - 1].stack < stack)
		count(&calls[--depth].function->unwound);
}

__attribute__((used)) static void count_enter(const uintptr_t *stack)
{
	const struct call call = call_at(stack);
	unwind_below(call.stack + 1);
	if (depth == sizeof(calls) / sizeof(*calls))
		__builtin_trap();
	calls[depth++] = call;
	count(&call.function->enters);
}

__attribute__((used)) static void count_leave(const uintptr_t *stack)
{
	const struct call call = call_at(stack);
	unwind_below(call.stack);
	bool is_paired = depth && calls[depth - 1].stack == call.stack &&
			 calls[depth - 1].function == call.function;
	depth -= is_paired;
	count(is_paired ? &call.function->leaves : &call.function->strays);
}

static void toggle(void)
{
	for (size_t i = 0; i < script->patch_count; i++) {
		const struct rt_script_patch *patch = &arrays.patches[i];
		volatile uint8_t *code = (uint8_t *)(bias + patch->address);
		for (size_t at = 0; at < patch->size; at++) {
			if (code[at] != (is_patched ? patch->patched : patch->original)[at])
				__builtin_trap();
			code[at] = (is_patched ? patch->original : patch->patched)[at];
		}
	}
	is_patched = !is_patched;
}

static int64_t move_in(int64_t pc)
{
	for (size_t i = 0; i < script->move_count; i++) {
		if (arrays.moves[i].from == pc) {
			script->moves_in++;
			return arrays.moves[i].to;
		}
	}
	return pc;
}

static int64_t move_off(int64_t pc)
{
	for (size_t i = 0; i < script->patch_count; i++) {
		const struct rt_script_patch *patch = &arrays.patches[i];
		if (patch->address != pc || patch->patched[0] != 0xe9)
			continue;
		int32_t distance;
		memcpy(&distance, patch->patched + 1, sizeof(distance));
		script->moves_off++;
		return pc + 5 + distance;
	}
	return pc;
}

static void on_step(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	static unsigned seed = 1;
	if (rand_r(&seed) % 3)
		return;
	greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	*pc = bias + (is_patched ? move_off : move_in)(*pc - bias);
	toggle();
}

static int open_module(struct dl_phdr_info *module, size_t size, void *context)
{
	(void)size, (void)context;
	if (strcmp(basename(module->dlpi_name), script->module) != 0)
		return 0;
	bias = module->dlpi_addr;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &module->dlpi_phdr[i];
		uintptr_t start = bias + segment->p_vaddr, skew = start % getpagesize();
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    mprotect((void *)(start - skew), segment->p_memsz + skew,
			     PROT_READ | PROT_WRITE | PROT_EXEC))
			abort();
	}
	return 1;
}

__attribute__((constructor)) static void apply(void)
{
	int fd = open(getenv("RT_SCRIPT") ?: "", O_RDWR);
	script = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (script == MAP_FAILED || close(fd) || unsetenv("LD_PRELOAD") ||
	    !dl_iterate_phdr(open_module, NULL))
		abort();
	arrays = rt_script_arrays(script);
	void (**slots)(void) = mmap((void *)(bias + script->area), script->area_size,
				    PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (slots == MAP_FAILED)
		abort();
	memcpy(slots, arrays.area, script->area_size);
	if (getenv("RT_STEPPING")) {
		slots[0] = slots[1] = hook_nothing;
		sigaction(SIGTRAP,
			  &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
			  NULL);
		return;
	}
	slots[0] = hook_enter;
	slots[1] = hook_leave;
	toggle();
}
