/* Cramped random functions need the layouts that compilers seldom call for. */
#include <stdio.h>

#include "fixture.h"
#include "support/random.h"

/* %eax takes in every step, and chooses each branch. %ecx bounds the loops. */
static const char *const plain_steps[] = {
	"cdq",
	"xchg %eax, %edx",
	"nop",
	"inc %eax",
	"add %edx, %eax",
	"rol $3, %eax",
	"imul $37, %eax, %eax",
	"lea 9(%rax,%rdx,4), %edx",
	"xor $0x9e3779b9, %eax",
	"add .Lnumber(%rip), %eax",
	"call g",
	"call g",
};

struct author {
	FILE *out;
	struct rt_test_random random;
	int function, label_count;
};

static int below(struct author *author, int limit)
{
	return (int)rt_test_random_below(&author->random, limit);
}

/* Only a loop goes back. Flags are read only in the block that sets them. */
static void write_branch(struct author *author, int label)
{
	const char *form = below(author, 4) ? "" : "{disp32}";
	int choice = below(author, 8);
	if (!choice) {
		fprintf(author->out, "dec %%ecx; %s jg .L%d_%d\n", form, author->function,
			below(author, label + 1));
		return;
	}
	fprintf(author->out, "test $%d, %%al; %s jz ", 1 << below(author, 8), form);
	if (choice == 1)
		fprintf(author->out, "g\n");
	else
		fprintf(author->out, ".L%d_%d\n", author->function,
			label + 1 + below(author, author->label_count - label));
}

static void write_end(struct author *author)
{
	fprintf(author->out, "%s; .nops %d\n", below(author, 4) ? "ret" : "jmp g",
		below(author, 3) ? 0 : below(author, 12));
}

static void write_function(struct author *author)
{
	FILE *out = author->out;
	int function = author->function;
	author->label_count = below(author, 8);
	fprintf(out, "fn r%d\n", function);
	for (int label = 0; label <= author->label_count; label++) {
		fprintf(out, ".L%d_%d:\n", function, label);
		for (int left = below(author, 4); left--;)
			fprintf(out, "%s\n", plain_steps[below(author, RT_COUNT(plain_steps))]);
		if (label == author->label_count) {
			write_end(author);
		} else if (below(author, 3)) {
			write_branch(author, label);
		} else {
			fprintf(out, "test $%d, %%al; jz .L%d_%d\n", 1 << below(author, 8),
				function, label + 1);
			write_end(author);
		}
	}
	fprintf(out, "end r%d\n", function);
}

/* f calls each function `calls` times. */
static const char *random_program(uint64_t seed, int functions, int calls)
{
	char *code;
	size_t size;
	struct author author = {open_memstream(&code, &size), {seed}, 0, 0};
	for (; author.function < functions; author.function++)
		write_function(&author);
	fprintf(author.out,
		"fn g; lea 1(%%rax,%%rax,4), %%eax; rol $7, %%eax; ret; end g\n"
		"fn f; mov %%edi, %%eax; xor %%edx, %%edx; mov $%d, %%esi; 1:\n",
		calls);
	for (int i = 0; i < functions; i++)
		fprintf(author.out, "mov $3, %%ecx; call r%d; call g\n", i);
	fprintf(author.out, "dec %%esi; jnz 1b; ret; end f; .data; .Lnumber: .long 77; .text\n");
	fclose(author.out);
	return rt_test_assemble(rt_test_keep(code), "-pie");
}

Test(random_code, computes_the_same_when_patched)
{
	for (long seed = strtol(getenv("RT_SEEDS") ?: "1", NULL, 10); seed > 0; seed--) {
		const char *program = random_program(seed, 4000, 50);
		const struct rt_test_patching patching = rt_test_patching(program, "");
		rt_test_expect_same_output(&patching, RT_ARGV(program));
		rt_test_expect_balance(&patching, 2000);
	}
}

Test(random_code, computes_the_same_when_patched_and_unpatched_at_any_instruction)
{
	for (long seed = strtol(getenv("RT_SEEDS") ?: "1", NULL, 10); seed > 0; seed--) {
		const char *program = random_program(seed, 40, 1);
		const struct rt_test_patching patching = rt_test_patching(program, "");
		setenv("RT_STEPPING", "1", 1);
		const char *results = rt_test_output(rt_test_patched(&patching, RT_ARGV(program)));
		unsetenv("RT_STEPPING");
		RT_EXPECT_TEXT(results, rt_test_output(RT_ARGV(program)));
		cr_expect(rt_test_counts(&patching)->moves_in > 100);
	}
}
