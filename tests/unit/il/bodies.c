/* Hand-made bodies, each as header, code and clauses. check.h has the bytes of the probes. */
#include <stdlib.h>

#include "agent-clr/il/surround.h"
#include "support/text.h"
#include "unit/il/check.h"
#include "unit/il/hex.h"

#define VOID RT_IL_NO_RESULT

/* The entries at which the distance between old and new offsets changes. */
static const char *describe_map(const struct rt_il_image *image)
{
	const char *text = "";
	uint32_t shift = 0;
	for (uint32_t i = 0; i < image->map_count; i++) {
		struct rt_il_map_entry entry = image->map[i];
		if (entry.new_offset - entry.old_offset != shift)
			text = rt_test_format("%s%s%u:%u", text, *text ? " " : "", entry.old_offset,
					      entry.new_offset);
		shift = entry.new_offset - entry.old_offset;
	}
	return text;
}

static void expect_image(const struct rt_il_body *body, const char *bytes, const char *map)
{
	struct rt_il_image image;
	cr_assert_null(rt_il_emit(body, &image));
	RT_EXPECT_TEXT(rt_to_hex((struct rt_sig_blob){image.bytes, image.size}),
		       rt_to_hex(rt_from_hex(bytes)));
	RT_EXPECT_TEXT(describe_map(&image), map);
	rt_il_image_free(&image);
}

static void expect_probed(const char *old, struct rt_il_probes probes, const char *new,
			  const char *map)
{
	struct rt_sig_blob bytes = rt_from_hex(old);
	struct rt_il_body body;
	cr_assert_null(rt_il_parse(bytes.bytes, bytes.size, &body));
	expect_image(&body, old, "");
	uint32_t clause_count = body.clause_count;
	bool is_unguarded = false;
	cr_assert_null(rt_il_wrap(&body, &probes, &is_unguarded));
	cr_expect_eq(is_unguarded, body.clause_count == clause_count);
	expect_image(&body, new, map);
	rt_il_body_free(&body);
}

/* Each mutant is refused, or else wrapped rightly. */
static void try_mutants(const char *hex, uint32_t result_local)
{
	struct rt_sig_blob bytes = rt_from_hex(hex);
	struct rt_test_random random = {1};
	unsigned tries = 10000, refused = 0;
	for (unsigned i = 0; i < tries; i++) {
		struct rt_sig_blob mutant = rt_mutate(bytes, &random);
		refused +=
			rt_check_wrap("a mutant", mutant.bytes, mutant.size, result_local) != NULL;
		free((void *)mutant.bytes);
	}
	cr_expect(refused > 0 && refused < tries, "%u were refused", refused);
}

static void expect_wrapped(const char *old, uint32_t result_local, const char *new, const char *map)
{
	expect_probed(old, rt_marker_probes(result_local), new, map);
	try_mutants(old, result_local);
}

Test(bodies, a_tiny_header_becomes_fat)
{
	expect_wrapped("0a 1b 2a", 0,
		       "0b30 0800 0d000000 02000011  1726 1b 0a de03 1926dc 1826 06 2a 000000 "
		       "01100000 0400 0200 04 0600 03 00000000",
		       "0:2");
}

Test(bodies, a_high_result_local_takes_a_longer_form)
{
	expect_wrapped("0a 1b 2a", 4,
		       "0b30 0800 0f000000 02000011  1726 1b 1304 de03 1926dc 1826 1104 2a 00 "
		       "01100000 0400 0200 05 0700 03 00000000",
		       "0:2");
	expect_wrapped(
		"0a 1b 2a", 256,
		"0b30 0800 13000000 02000011  1726 1b fe0e0001 de03 1926dc 1826 fe0c0001 2a 00 "
		"01100000 0400 0200 07 0900 03 00000000",
		"0:2");
}

Test(bodies, a_branch_to_the_start_skips_the_entry_probe_and_one_to_a_ret_leaves)
{
	expect_wrapped("1e 02 2c03 02 2dfa 2a", VOID,
		       "0b30 0800 10000000 02000011  1726 02 2c03 02 2dfa de03 1926dc 1826 2a "
		       "01100000 0400 0200 08 0a00 03 00000000",
		       "0:2");
}

Test(bodies, the_cases_of_a_switch_follow_their_targets)
{
	expect_wrapped("4a 02 45 02000000 02000000 00000000 16 2a 17 2a", 0,
		       "0b30 0800 1f000000 02000011  1726 02 45 02000000 04000000 00000000 "
		       "16 0a de07 17 0a de03 1926dc 1826 06 2a 00 "
		       "01100000 0400 0200 16 1800 03 00000000",
		       "0:2 16:20");
}

Test(bodies, short_branches_grow_in_both_directions)
{
	expect_wrapped("0330 0100 83000000 00000000  02 2c7f 2a 00*126 2a", VOID,
		       "0b30 0100 93000000 02000011  1726 02 3983000000 dd83000000 00*126 de03 "
		       "1926dc 1826 2a 00  01100000 0400 0200 8b 8d00 03 00000000",
		       "0:2 3:8 4:13");
	expect_wrapped("0330 0100 80000000 00000000  00*122 02 2c01 2a 2b80", VOID,
		       "0b30 0100 8c000000 02000011  1726 00*122 02 2c02 de08 387cffffff "
		       "1926dc 1826 2a  01100000 0400 0200 84 8600 03 00000000",
		       "0:2 126:129");
}

/* Each branch spans the next, and is pushed out of range only once that one has grown. */
Test(bodies, a_long_chain_of_growing_branches_is_laid_out)
{
	const char *link = rt_to_hex(rt_from_hex("2b7f 00*98"));
	struct rt_sig_blob bytes = rt_from_hex(
		rt_test_format("0330 0100 c2420f00 00000000  %s*10000 2a 00*128 2a", link));
	cr_expect_null(rt_check_wrap("the chain", bytes.bytes, bytes.size, VOID));
}

Test(bodies, a_clause_that_ends_the_method_ends_before_the_fault_handler)
{
	expect_wrapped("1b30 0100 06000000 00000000  2b01 2a defd dc 0000 "
		       "01100000 0200 0300 02 0500 01 00000000",
		       VOID,
		       "1b30 0100 0f000000 02000011  1726 2b02 de06 defc dc 1926dc 1826 2a 00 "
		       "011c0000 0200 0600 02 0800 01 00000000  0400 0200 07 0900 03 00000000",
		       "0:2 3:6");
}

Test(bodies, a_filter_moves_with_its_code)
{
	expect_wrapped(
		"0b30 0100 0a000000 00000000  de07 26 17 fe11 26 de00 2a 0000 "
		"01100000 0100 0000 02 0600 03 02000000",
		VOID,
		"0b30 0100 13000000 02000011  1726 de07 26 17 fe11 26 de00 de03 1926dc 1826 2a 00 "
		"011c0000 0100 0200 02 0800 03 04000000  0400 0200 0b 0d00 03 00000000",
		"0:2");
}

Test(bodies, a_small_section_grows_for_a_long_clause_and_for_many_clauses)
{
	expect_wrapped(
		"0b30 0100 ff000000 00000000  00*251 de01 dc 2a 00 "
		"01100000 0200 0000 fd fd00 01 00000000",
		VOID,
		"0b30 0100 08010000 02000011  1726 00*251 de01 dc de03 1926dc 1826 2a  41340000 "
		"02000000 02000000 fd000000 ff000000 01000000 00000000 "
		"04000000 02000000 00010000 02010000 03000000 00000000",
		"0:2");
	expect_wrapped(
		"0b30 0100 04000000 00000000  de01 dc 2a  01f40000 020000000202000100000000*20",
		VOID,
		"0b30 0100 0d000000 02000011  1726 de01 dc de03 1926dc 1826 2a 000000  41fc0100 "
		"020000000200000002000000040000000100000000000000*20 "
		"04000000 02000000 05000000 07000000 03000000 00000000",
		"0:2");
}

Test(bodies, a_tail_call_stays_a_tail_call)
{
	expect_wrapped("26 02 fe14 2801000006 2a", 0,
		       "0330 0900 0d000000 02000011  1726 02 1826 fe14 2801000006 2a", "0:2 3:7");
}

Test(bodies, a_branch_to_the_ret_of_a_tail_call_passes_the_probe)
{
	expect_wrapped("4a 02 2c0e 02 fe1601000002 fe14 6f01000006 2a", VOID,
		       "0330 0900 19000000 02000011  1726 02 2c11 02 "
		       "1826 fe1601000002 fe14 6f01000006 2a 1826 2a",
		       "0:2 10:14 17:22");
}

Test(bodies, a_jmp_stays_outside_any_try)
{
	expect_wrapped("26 02 2c05 2701000006 2a", VOID,
		       "0330 0900 0f000000 02000011  1726 02 2c07 1826 2701000006 1826 2a",
		       "0:2 8:12");
}

Test(bodies, a_prefix_stays_with_its_instruction)
{
	expect_wrapped("36 02 fe1601000002 6f01000006 2a", VOID,
		       "0b30 0800 16000000 02000011  1726 02 fe1601000002 6f01000006 de03 1926dc "
		       "1826 2a 0000 "
		       "01100000 0400 0200 0e 1000 03 00000000",
		       "0:2");
}

Test(bodies, no_probe_comes_between_a_prefix_and_its_call)
{
	/* ldarg.0; constrained. callvirt; ret */
	const char *old = "36 02 fe16 01000002 6f 01000006 2a";
	const struct rt_il_snippet probe = rt_marker_probes(VOID).on_enter;
	struct rt_sig_blob bytes = rt_from_hex(old);
	struct rt_il_body body;
	cr_assert_null(rt_il_parse(bytes.bytes, bytes.size, &body));
	RT_EXPECT_TEXT(rt_il_surround(&body, &(struct rt_il_surrounding){2, probe, probe}, 1) ?: "",
		       "a probe would part an instruction from its prefix");
	expect_image(&body, old, "");
	rt_il_body_free(&body);
}

Test(bodies, localloc_is_zeroed_only_if_it_was)
{
	for (int flag = 0; flag <= 1; flag++)
		expect_wrapped(rt_test_format("%d330 0100 05000000 00000000  1e fe0f 26 2a", flag),
			       VOID,
			       rt_test_format("%db30 0100 0e000000 02000011  1726 1e fe0f 26 de03 "
					      "1926dc 1826 2a 0000 "
					      "01100000 0400 0200 06 0800 03 00000000",
					      flag),
			       "0:2");
}

Test(bodies, a_method_that_only_throws_gets_no_return)
{
	expect_wrapped("0a 14 7a", 0,
		       "0b30 0800 07000000 02000011  1726 14 7a 1926dc 00 "
		       "01100000 0400 0200 02 0400 03 00000000",
		       "0:2");
}

Test(bodies, a_snippet_may_loop_or_branch_to_its_end_and_gets_its_stack)
{
	struct rt_sig_blob code = rt_from_hex("06 2c02 2bfb");
	struct rt_il_probes probes = rt_marker_probes(VOID);
	probes.on_enter = probes.on_leave = probes.on_exception =
		(struct rt_il_snippet){code.bytes, code.size, 3};
	expect_probed("0330 0000 01000000 00000000  2a", probes,
		      "0b30 0300 13000000 02000011  062c022bfb de06 062c022bfb dc 062c022bfb 2a 00 "
		      "01100000 0400 0500 02 0700 06 00000000",
		      "0:5");
}

Test(bodies, a_filter_snippet_declines_inside_the_fault_clause)
{
	struct rt_sig_blob code = rt_from_hex("25 26 26");
	struct rt_il_probes probes = rt_marker_probes(0);
	probes.filter = (struct rt_il_snippet){code.bytes, code.size, 1};
	expect_probed("0330 0100 02000000 00000000  1b 2a", probes,
		      "0b30 0200 16000000 02000011  1726 1b 0a de0c 252626 16 fe11 26 fe1a "
		      "1926dc 1826 06 2a 0000 "
		      "011c0000 0100 0200 04 0c00 03 06000000  0400 0200 0d 0f00 03 00000000",
		      "0:2");
}

Test(bodies, a_malformed_body_is_refused_with_its_reason)
{
	static const char *const cases[][2] = {
		{"", "its body is cut short"},
		{"0e 00 2a", "its body is cut short"},
		{"0b30 0100 01000000 00000000  2a", "its body is cut short"},
		{"0340 0100 01000000 00000000  2a", "its header has an unknown form"},
		{"02", "it has no code"},
		{"0a 24 2a", "it has an unknown opcode"},
		{"0a 20 2a", "its last instruction is cut short"},
		{"1a 45 ffffffff 2a", "its last instruction is cut short"},
		{"0e 2bff 2a", "a branch does not lead to an instruction"},
		{"0e 2b01 2a", "a branch does not lead to an instruction"},
		{"2a 45 01000000 fcffffff 2a", "a branch does not lead to an instruction"},
		{"06 00", "its code runs past its end"},
		{"26 fe14 2801000006 00 2a",
		 "a tail prefix is not followed by a call and a return"},
		{"0330 ffff 05000000 00000000  2701000006", "its stack has no room for a probe"},
		{"0b30 0100 04000000 00000000  de01 dc 2a  02040000",
		 "it has a section other than one table of exception clauses"},
		{"0b30 0100 04000000 00000000  de01 dc 2a  01100000 0800 0000 02 0200 01 00000000",
		 "it has an unknown kind of exception clause"},
		{"0b30 0100 04000000 00000000  de01 dc 2a  01100000 0200 0000 01 0200 01 00000000",
		 "an exception clause does not cover whole instructions"},
		{"0b30 0100 04000000 00000000  de01 dc 2a  01100000 0100 0000 02 0200 01 04000000",
		 "an exception filter does not start at an instruction before its handler"},
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct rt_sig_blob bytes = rt_from_hex(cases[i][0]);
		const char *reason = rt_check_wrap(cases[i][0], bytes.bytes, bytes.size, VOID);
		RT_EXPECT_TEXT(reason ? reason : cases[i][0], cases[i][1]);
	}
}
