#include <stdlib.h>

#include "support/text.h"
#include "unit/il/hex.h"

/* These give the answer in hex, or the reason. */
static const char *return_type(const char *method)
{
	struct rt_sig_blob type;
	const char *reason = rt_sig_return_type(rt_from_hex(method), &type);
	return reason ? reason : rt_to_hex(type);
}

static const char *with_two_locals(const char *old)
{
	struct rt_sig_blob types[] = {rt_from_hex("0a"), rt_from_hex("1008")};
	struct rt_sig_locals locals;
	const char *reason = rt_sig_append_locals(rt_from_hex(old), types, 2, &locals);
	if (reason)
		return reason;
	return rt_test_format(
		"%s from %u",
		rt_to_hex((struct rt_sig_blob){rt_test_keep(locals.bytes), locals.size}),
		locals.first_added);
}

static const char *const types[] = {
	"1008",			    /* ref int */
	"0f01",			    /* void * */
	"16",			    /* TypedReference */
	"1d2005118101",		    /* an array of a modified struct */
	"14080201050206c0004000",   /* two dimensions, with a size and bounds */
	"151209021300151105011e01", /* A<!0, B<!!1>> */
	"1b090220050108100e",	    /* an unmanaged function pointer */
	"1b05020108410e",	    /* a vararg one, with a sentinel */
};

#define TYPE_COUNT (sizeof(types) / sizeof(*types))

Test(signatures, the_return_type_is_cut_out_whole)
{
	for (size_t i = 0; i < TYPE_COUNT; i++)
		RT_EXPECT_TEXT(return_type(rt_test_format("30 02 01 %s 08", types[i])), types[i]);
}

Test(signatures, modifiers_are_left_off_the_return_type)
{
	RT_EXPECT_TEXT(return_type("20 00 1f05 2009 1008"), "1008");
	RT_EXPECT_TEXT(return_type("20 01 1f05 01 08"), "");
}

Test(signatures, locals_are_added_after_the_old_ones)
{
	RT_EXPECT_TEXT(with_two_locals(""), "07020a1008 from 0");
	RT_EXPECT_TEXT(with_two_locals("07 02 451005 0e 0000"), "07044510050e0a1008 from 2");
	RT_EXPECT_TEXT(
		with_two_locals("07 7f 08*127"),
		rt_test_format("%s from 127", rt_to_hex(rt_from_hex("07 8081 08*127 0a 1008"))));
	RT_EXPECT_TEXT(with_two_locals("07 c000fffd 08*65533"), "it has no room for more locals");
}

Test(signatures, numbers_and_tokens_have_their_compressed_forms)
{
	static const struct {
		uint32_t value;
		bool is_token;
		const char *hex;
	} cases[] = {
		{0x7f, false, "7f"},
		{0x80, false, "8080"},
		{0x3fff, false, "bfff"},
		{0x4000, false, "c0004000"},
		{0x1fffffff, false, "dfffffff"},
		{0x20000000, false, ""},
		{0x01000012, true, "49"},
		{0x02000020, true, "8080"},
		{0x1b000001, true, "06"},
		{0x06000001, true, ""},
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		uint8_t bytes[RT_SIG_MAX_NUMBER_SIZE];
		bool is_token = cases[i].is_token;
		size_t size = (is_token ? rt_sig_write_token : rt_sig_write_number)(bytes,
										    cases[i].value);
		struct rt_sig_blob blob = {bytes, size};
		RT_EXPECT_TEXT(rt_to_hex(blob), cases[i].hex);
		struct rt_sig_reader reader = rt_sig_open(blob);
		cr_expect_eq((is_token ? rt_sig_read_token : rt_sig_read_number)(&reader),
			     size ? cases[i].value : 0);
	}
}

Test(signatures, a_malformed_signature_is_refused_with_its_reason)
{
	RT_EXPECT_TEXT(return_type(""), "a signature is cut short");
	RT_EXPECT_TEXT(return_type("00 00 15 1209 dfffffff 08"), "a signature is cut short");
	RT_EXPECT_TEXT(return_type("06 08"), "a signature is not that of a method");
	RT_EXPECT_TEXT(return_type("00 e0 08"), "a signature has a malformed number");
	RT_EXPECT_TEXT(return_type("00 00 1207"), "a signature has a malformed type token");
	RT_EXPECT_TEXT(return_type("00 00 21 00*8"), "a signature has an unknown element type");
	RT_EXPECT_TEXT(return_type("00 00 1d*100000 08"), "a signature nests its types too deeply");
	RT_EXPECT_TEXT(with_two_locals("00 00 01"), "a signature is not that of locals");
}

Test(signatures, a_mutated_type_is_refused_or_is_valid_as_a_local)
{
	struct rt_test_random random = {1};
	unsigned accepted = 0, valid = 0;
	for (size_t i = 0; i < TYPE_COUNT; i++) {
		struct rt_sig_blob method = rt_from_hex(rt_test_format("00 00 %s", types[i]));
		for (unsigned left = 20000; left; left--) {
			struct rt_sig_blob mutant = rt_mutate(method, &random), type;
			struct rt_sig_locals once, twice;
			if (!rt_sig_return_type(mutant, &type) && type.size) {
				accepted++;
				rt_sig_append_locals((struct rt_sig_blob){0}, &type, 1, &once);
				struct rt_sig_blob locals = {once.bytes, once.size};
				valid += !rt_sig_append_locals(locals, &type, 1, &twice) &&
					 twice.size == 2 + 2 * type.size;
				free(once.bytes);
				free(twice.bytes);
			}
			free((void *)mutant.bytes);
		}
	}
	cr_expect_gt(accepted, 1000);
	cr_expect_eq(valid, accepted);
}
