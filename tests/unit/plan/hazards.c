/*
 * Each test is assembly with a function f, which is called with 0 to 3. Functions have one letter
 * for a name, and no padding unless they ask for it.
 */
#include "fixture.h"

#define RETURNS_7 "mov $7, %eax; ret;"
#define PUSH "push %rbx; .cfi_adjust_cfa_offset 8;"
#define POP "pop %rbx; .cfi_adjust_cfa_offset -8;"
#define RETURNS_DOUBLE "fn g; lea 0(,%rdi,2), %rax; ret; end g;"
#define SWITCH "lea .Ltable(%rip), %rdx; movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax;"
#define DATA(section, contents) ".pushsection " section "; .p2align 3;" contents "; .popsection;"
#define OFFSETS(a, b, c, d) \
	DATA(".rodata",     \
	     ".Ltable: .irp to, " #a "," #b "," #c "," #d "\n.long \\to - .Ltable\n.endr")
#define ADDRESSES(list) DATA(".data.rel.ro", ".Ltable: .quad " list)
#define COLD(code) ".section .text.unlikely; fn f.cold;" code "end f.cold; .text;"

static void expect_of(const char *program, const char *with_symbols, const char *expected)
{
	const char *results = rt_test_output(RT_ARGV(program));
	const struct rt_test_patching patching = rt_test_patching(program, "");
	RT_EXPECT_TEXT(rt_test_output(rt_test_patched(&patching, RT_ARGV(program))), results);
	RT_EXPECT_TEXT(rt_test_describe(&patching, with_symbols, "?"), expected);

	const char *const *stepping = rt_test_join(RT_ARGV("env", "RT_STEPPING=1"),
						   rt_test_patched(&patching, RT_ARGV(program)));
	RT_EXPECT_TEXT(rt_test_output(stepping), results);
	const struct rt_script *counts = rt_test_counts(&patching);
	cr_expect(!strstr(expected, " 4\n") || (counts->moves_in && counts->moves_off));
}

static void expect_linked(const char *linking, const char *code, const char *expected)
{
	const char *program = rt_test_assemble(code, linking);
	expect_of(program, program, expected);
	expect_of(rt_test_strip(program), program, expected);
}

static void expect(const char *code, const char *expected)
{
	expect_linked("-pie", code, expected);
}

static void expect_with_symbols(const char *code, const char *expected)
{
	const char *program = rt_test_assemble(code, "-pie");
	expect_of(program, program, expected);
}

Test(room, a_tiny_function_needs_padding)
{
	expect("fn f; xor %eax, %eax; ret; end f; .p2align 4; fn g; xor %eax, %eax; ret; end g",
	       "f 4\ng has no room for a jump\n");
}

Test(room, padding_that_is_jumped_to_is_not_spare)
{
	expect("fn f; xor %eax, %eax; ret; end f; 1: .nops 5;"
	       "fn g;" RETURNS_7 "end g;" ADDRESSES("1b"),
	       "f has no room for a jump\ng 0\n");
}

#define CALLS_AT_ONCE                                                               \
	"fn f;" PUSH "call g;" POP "lea f(%rip), %rdx; sub %rdx, %rax; ret; end f;" \
	"fn g; mov (%rsp), %rax; add %rdi, %rax; ret; end g"

Test(room, a_call_under_the_entry_moves_and_keeps_its_return_address)
{
	expect(CALLS_AT_ONCE, "f 4\ng 4\n");
	expect("fn f; call g; sub %rdi, %rax; add $1000, %rax; ret; end f;" RETURNS_DOUBLE,
	       "f 4\ng 4\n");
}

Test(room, no_call_moves_in_a_file_that_may_run_on_a_shadow_stack)
{
	expect_linked("-Wl,-z,shstk", CALLS_AT_ONCE, "f has no room for a jump\ng 4\n");
}

Test(room, return_addresses_stay_as_they_were)
{
	expect("fn f; sub $8, %rsp; .cfi_adjust_cfa_offset 8; call g; 1: add $8, %rsp;"
	       ".cfi_adjust_cfa_offset -8; lea f(%rip), %rdx; sub %rdx, %rax; ret; end f;"
	       "fn g; mov (%rsp), %rax; ret; end g",
	       "f 4\ng 4\n");
}

Test(room, a_short_jump_reaches_an_island_in_padding)
{
	expect("fn f;" PUSH "mov %edi, %ebx; call g;" POP "ret; end f; .nops 14;" RETURNS_DOUBLE,
	       "f 4\ng 4\n");
}

Test(room, an_island_is_made_by_displacing_more)
{
	expect("fn f;" PUSH
	       "mov %edi, %ebx; call g; add $1000, %eax; add $2000, %eax; add $3000, %eax;"
	       "mov %eax, %edi; call g;" POP "ret; end f;" RETURNS_DOUBLE,
	       "f 4\ng 8\n");
}

Test(room, short_and_long_branches_to_a_bare_return_follow_it)
{
	expect("fn f; mov $1, %eax; cmp $1, %edi; {disp32} je 1f; mov $2, %eax; cmp $2, %edi; je "
	       "1f;"
	       "mov $3, %eax; 1: ret; end f",
	       "f 4\n");
}

Test(room, the_padding_of_patchable_function_entry_is_used)
{
	expect("fn f; 1: .rept 5; nop; .endr; call g;" RETURNS_7
	       "end f;" RETURNS_DOUBLE DATA("__patchable_function_entries, \"aw\"", ".quad 1b + 1"),
	       "f 4\ng 4\n");
}

Test(branches, a_loop_inside_the_first_bytes_still_loops)
{
	expect("fn f; xor %eax, %eax; 1: add $3, %eax; dec %edi; jns 1b; ret; end f", "f 4\n");
}

Test(branches, a_loop_to_the_entry_is_not_a_call)
{
	expect("fn f; dec %edi; js 1f; cmp $1, %edi; {disp32} je f; jmp f; 1:" RETURNS_7 "end f",
	       "f 4\n");
}

Test(branches, endbr64_stays_and_a_jump_to_it_is_a_call)
{
	const char *code = "fn f; endbr64; dec %edi; jns f; mov f(%rip), %eax; ret; end f";
	expect(code, "f has data among its instructions\n");
	expect("fn f; endbr64; dec %edi; jns f; lea f(%rip), %rax; mov (%rax), %eax; ret; end f",
	       "f is read as data by the program\n");
	/* The planner loses sight of this address, so the program sees what patching has left. */
	expect("fn f; endbr64; dec %edi; jns f; lea f(%rip), %rax; not %rax; not %rax;"
	       "mov (%rax), %eax; ret; end f",
	       "f 10\n");
}

Test(branches, jrcxz_stays_and_pins_its_target)
{
	expect("fn f; mov %edi, %ecx; mov $5, %eax; jrcxz 1f; inc %eax; 1: ret; end f",
	       "f has no room for a jump\n");
}

Test(branches, a_jump_over_a_lock_prefix_is_followed)
{
	expect("fn f; movl $0, -8(%rsp); test %edi, %edi; je 1f; lock; 1: incl -8(%rsp);"
	       "mov -8(%rsp), %eax; ret; end f",
	       "f 4\n");
}

Test(branches, a_jump_into_an_instruction_is_refused)
{
	expect("fn f; test %edi, %edi; je 1f + 1; 1: mov $0x90909090, %eax;" RETURNS_7 "end f",
	       "f has data among its instructions\n");
}

Test(operands, those_relative_to_rip_reach_the_same_data)
{
	expect("fn f; movl $9, 1f(%rip); addb $2, 1f(%rip); mov 1f(%rip), %eax; ret; end f;" DATA(
		       ".data", "1: .long 0"),
	       "f 4\n");
}

Test(operands, the_red_zone_and_the_flags_outlast_a_patch)
{
	expect("fn f; mov %edi, -8(%rsp); cmp $2, %edi; mov -8(%rsp), %eax; adc $0, %eax; ret; end "
	       "f",
	       "f 4\n");
}

Test(operands, a_system_call_and_a_probe_stay_where_they_are)
{
	expect("fn f; mov $39, %eax; syscall; lea f(%rip), %rax; sub %ecx, %eax; ret; end f;"
	       "fn g; 1: nop;" RETURNS_7 "end g;"
	       ".section .note.stapsdt, \"\", @note; .p2align 2;"
	       ".long 8, 8, 3; .asciz \"stapsdt\"; .quad 1b; .text",
	       "f 4\ng has no room for a jump\n");
}

Test(flags, a_result_in_them_is_refused)
{
	expect("fn f; mov $0, %eax; call g; adc $0, %eax; nop; ret; end f;"
	       "fn g; cmp $1000, %edi; cmc; ret; end g",
	       "f 4\ng passes values in the flags\n");
}

Test(flags, a_result_in_them_is_followed_through_tail_calls)
{
	expect("fn f; mov $0, %eax; call g; adc $0, %eax; nop; ret; end f;"
	       "fn i; cmp $1000, %edi; cmc; ret; end i; fn h; {disp32} jmp i; end h;"
	       "fn g; {disp32} jmp h; end g; fn j; {disp32} jmp i; end j",
	       "f 4\ng passes values in the flags\nh passes values in the flags\n"
	       "i passes values in the flags\nj 0\n");
}

Test(flags, an_argument_in_them_is_refused)
{
	expect("fn g; mov $0, %eax; adc $0, %eax; ret; end g; fn f; cmp $2, %edi; jmp g; end f",
	       "f passes values in the flags\ng passes values in the flags\n");
}

Test(tail_jumps, direct_and_conditional_ones_leave)
{
	expect(RETURNS_DOUBLE "fn f; cmp $1, %edi; je g; {disp32} jb g; cmp $3, %edi; je 1f; jmp g;"
			      "1:" RETURNS_7 "end f",
	       "f 4\ng 3\n");
}

Test(tail_jumps, indirect_ones_and_those_to_libraries_leave)
{
	expect(RETURNS_DOUBLE "fn f; cmp $1, %edi; je abs@PLT; jb 1f; lea g(%rip), %rax; jmp *%rax;"
			      "1: jmp *.Ltable(%rip); end f;" ADDRESSES("g"),
	       "f 4\ng 3\n");
}

#define CASES "2: inc %edi; 3: inc %edi; 4: mov %edi, %eax; nop; nop; ret;"

Test(tables, one_of_offsets_pins_cases_that_are_fallen_into)
{
	expect("fn f;" SWITCH CASES "end f;" OFFSETS(2b, 3b, 4b, 3b), "f 4\n");
}

Test(tables, one_of_addresses_does_so_in_a_program_without_relocations)
{
	expect_linked("-no-pie",
		      "fn f; jmp *.Ltable(,%rdi,8);" CASES "end f;" ADDRESSES("2b, 3b, 4b, 3b"),
		      "f 4\n");
}

Test(tables, a_computed_goto_stays_in_its_frame)
{
	const char *code = "fn f;" PUSH "lea .Ltable(%rip), %rax; jmp *(%rax,%rdi,8); 2: inc %edi;"
			   "3: inc %edi; 4: mov %edi, %eax; nop;" POP
			   "ret; end f;" ADDRESSES("2b, 3b, 4b, 3b");
	expect(code, "f 4\n");
	expect_linked("-Wl,-z,pack-relative-relocs", code, "f 4\n");
}

Test(tables, a_switch_and_an_indirect_tail_call_are_told_apart)
{
	expect(RETURNS_DOUBLE "fn f;" SWITCH "2: jmp *5f(%rip); 3:" RETURNS_7
			      "end f;" OFFSETS(2b, 3b, 3b, 3b) DATA(".data", "5: .quad g"),
	       "f 4\ng 1\n");
}

Test(tables, a_jump_that_may_stay_or_leave_is_refused)
{
	expect(RETURNS_DOUBLE "fn f; lea .Ltable(%rip), %rax; jmp *(%rax,%rdi,8);" CASES
			      "end f;" ADDRESSES("2b, g, 4b, g"),
	       "f has a jump that cannot be followed\ng 2\n");
}

Test(tables, a_case_that_was_spilled_is_not_taken_for_a_callee)
{
	expect("fn f; lea .Ltable(%rip), %rdx; movslq (%rdx,%rdi,4), %rax; add %rdx, %rax;"
	       "mov %rax, -8(%rsp); jmp *-8(%rsp);" CASES "end f;" OFFSETS(2b, 3b, 4b, 3b),
	       "f has a jump that cannot be followed\n");
}

Test(tables, a_jump_by_arithmetic_is_refused)
{
	expect("fn f; lea 1f(%rip), %rax; lea (%rax,%rdi,2), %rax; jmp *%rax;"
	       "1: .rept 4; inc %edi; .endr; mov %edi, %eax; ret; end f;"
	       "fn g; lea g(%rip), %rax; add %rdi, %rax; jmp *%rax; end g",
	       "f has the address of a label taken\ng has a jump that cannot be followed\n");
}

Test(tables, a_label_that_only_data_knows_is_refused)
{
	expect("fn f; mov $1, %ecx; 1:" RETURNS_7 "end f;" ADDRESSES("1b"),
	       "f has the address of a label taken\n");
	expect_linked("-no-pie",
		      "fn f; mov $1, %ecx; 1:" RETURNS_7
		      "end f;" DATA("__rseq_cs, \"aw\"", ".quad 1b"),
		      "f has the address of a label taken\n");
}

Test(cold, a_part_inside_the_frame_returns_for_its_parent)
{
	expect("fn f;" PUSH "cmp $1, %edi; jbe f.cold; 1:" POP RETURNS_7
	       "end f;" COLD(".cfi_def_cfa_offset 16; je 1b; mov $9, %eax;" POP "ret;"),
	       "f 4\n");
}

Test(cold, a_part_with_no_frame_is_not_taken_for_a_callee)
{
	expect("fn f; test %edi, %edi; je f.cold;" RETURNS_7 "end f;" COLD("mov $9, %eax; ret;"),
	       "f 4\n");
}

Test(cold, a_part_that_only_a_table_reaches_is_found)
{
	expect("fn f;" SWITCH "2:" RETURNS_7 "end f;" COLD("3: mov $9, %eax; ret;")
		       OFFSETS(2b, 3b, 2b, 3b),
	       "f 4\n");
	expect_linked("-no-pie",
		      "fn f; jmp *.Ltable(,%rdi,8); 2:" RETURNS_7
		      "end f;" COLD("3: mov $9, %eax; ret;") ADDRESSES("3b, 2b, 2b, 3b"),
		      "f 4\n");
}

Test(cold, a_part_just_after_its_parent_keeps_the_frame_and_the_red_zone)
{
	expect("fn f;" PUSH "test %edi, %edi; je f.cold;" POP RETURNS_7 "end f;"
	       "fn f.cold; .cfi_def_cfa_offset 16; mov $9, %eax;" POP "ret; end f.cold",
	       "f 4\n");
	expect("fn f; mov %edi, -8(%rsp); test %edi, %edi; jne f.cold;" RETURNS_7 "end f;"
	       "fn f.cold; mov -8(%rsp), %eax; ret; end f.cold",
	       "f 4\n");
}

Test(cold, a_function_whose_address_is_stored_is_not_taken_for_one)
{
	const char *code = "fn f; test %edi, %edi; je g; jmp *.Ltable(%rip); end f;"
			   ".section .text.unlikely;" RETURNS_DOUBLE ".text;" ADDRESSES("g");
	expect(code, "f 4\ng 4\n");
	expect_linked("-no-pie", code, "f 4\ng 4\n");
}

Test(entries, a_jump_into_another_function_refuses_both)
{
	expect("fn f; mov $1, %ecx; call g; jmp 1f; end f; fn g; xor %eax, %eax; 1:" RETURNS_7
	       "end g",
	       "f has several entries\ng has several entries\n");
}

Test(entries, a_call_or_a_symbol_inside_a_function_refuses_it)
{
	expect("fn f; mov $1, %ecx; call 1f;" RETURNS_7 "end f; fn g; nop; 1:" RETURNS_7 "end g",
	       "f 4\ng has several entries\n");
	expect_linked("-rdynamic", "fn f; nop; .globl inner; inner:" RETURNS_7 "end f",
		      "f has several entries\n");
}

Test(entries, a_jump_from_code_that_is_no_function_refuses_its_target)
{
	expect("f: jmp 1f; fn g; xor %eax, %eax; 1:" RETURNS_7 "end g", "g has several entries\n");
}

Test(entries, a_function_that_runs_on_into_the_next_is_refused)
{
	expect("fn f; add $1000, %edi; end f;" RETURNS_DOUBLE, "f runs on past its end\ng 4\n");
}

Test(data, among_instructions_is_refused)
{
	expect("fn f; mov 1f(%rip), %eax; ret; 1: .long 0xc3c3c3c3; end f;"
	       "fn g;" RETURNS_7 ".byte 0x06; end g; fn h;" RETURNS_7 ".long 0xc3c3c3c3; end h",
	       "f has data among its instructions\ng has data among its instructions\n"
	       "h has code that nothing is known to reach\n");
}

Test(data, that_looks_like_padding_is_left_alone)
{
	expect("fn f; mov 1f(%rip), %eax; ret; end f; fn g; ret; end g; 1: .long 0x90909090",
	       "f 4\ng has data among its instructions\n");
}

Test(stack, a_return_that_is_a_jump_is_refused)
{
	expect(RETURNS_DOUBLE
	       "fn f; lea g(%rip), %rax; push %rax; .cfi_adjust_cfa_offset 8; ret; end f",
	       "f changes its stack or return address\ng 4\n");
}

Test(stack, a_retpoline_and_a_change_of_stacks_are_refused)
{
	expect(RETURNS_DOUBLE "fn h; call 1f; 2: pause; jmp 2b; 1: mov %rax, (%rsp); ret; end h;"
			      "fn f; lea g(%rip), %rax; jmp h; end f;"
			      "fn i; mov (%rdi), %rsp;" RETURNS_7 "end i",
	       "f 4\ng 4\nh has several entries\ni changes its stack or return address\n");
}

Test(stack, a_split_stack_goes_on_after_the_return)
{
	expect("fn g; mov (%rsp), %rax; inc %rax; call *%rax; mov %eax, %eax; mov %eax, %eax; ret; "
	       "end g;"
	       "fn f; cmp $1000, %edi; jae 1f; call g; ret; 1:" RETURNS_7 "end f",
	       "f has no room for a jump\ng 4\n");
}

Test(stack, code_with_no_caller_is_refused)
{
	expect("fn f;" RETURNS_7 "end f; fn g; .cfi_undefined rip;" RETURNS_7 "end g;"
	       "fn h; .cfi_signal_frame;" RETURNS_7 "end h",
	       "f 4\ng is not entered by a call\nh is not entered by a call\n");
}

Test(stack, a_function_that_alone_lacks_unwind_information_is_refused)
{
	expect_with_symbols(".type f, @function; f:" RETURNS_7 ".size f, . - f",
			    "f has no usable unwind information\n");
}

Test(landing_pads, one_that_is_fallen_into_is_not_overwritten)
{
	expect("fn f; .cfi_lsda 0x1b, 3f; mov $1, %ecx; 1: call g; mov $1, %eax; 2: ret; end "
	       "f;" RETURNS_DOUBLE DATA(".gcc_except_table, \"a\"",
					"3: .byte 0xff, 0xff, 1, 4; .uleb128 1b - f, 5, 2b - f, 0"),
	       "f has no room for a jump\ng 4\n");
}
