#include "unit/il/hex.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/text.h"

static uint8_t *copy(const void *bytes, size_t size)
{
	uint8_t *exact = malloc(size ? size : 1);
	if (!exact)
		cr_assert_fail("out of memory");
	return memcpy(exact, bytes, size);
}

struct rt_sig_blob rt_from_hex(const char *text)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&bytes, &size);
	for (char *at = (char *)text; *at; at += strspn(at, " ")) {
		const char *word = at;
		size_t digits = strspn(word, "0123456789abcdef");
		cr_assert(digits && digits % 2 == 0, "not hex: %s", word);
		at += digits;
		for (long left = *at == '*' ? strtol(at + 1, &at, 10) : 1; left; left--)
			for (size_t i = 0; i < digits; i += 2)
				fputc(strtol((char[]){word[i], word[i + 1], 0}, NULL, 16), stream);
	}
	fclose(stream);
	return (struct rt_sig_blob){rt_test_keep(copy(rt_test_keep(bytes), size)), size};
}

const char *rt_to_hex(struct rt_sig_blob blob)
{
	char *text = rt_test_keep(calloc(2 * blob.size + 1, 1));
	for (size_t i = 0; i < blob.size; i++)
		sprintf(text + 2 * i, "%02x", blob.bytes[i]);
	return text;
}

struct rt_sig_blob rt_mutate(struct rt_sig_blob blob, struct rt_test_random *random)
{
	bool is_cut = !rt_test_random_below(random, 8);
	size_t size = is_cut ? rt_test_random_below(random, blob.size) : blob.size;
	uint8_t *bytes = copy(blob.bytes, size);
	for (unsigned left = 1 + rt_test_random_below(random, 3); left && size; left--) {
		uint8_t *byte = &bytes[rt_test_random_below(random, size)];
		/* Small steps keep more of the mutants well formed. */
		*byte +=
			rt_test_random_below(random, rt_test_random_below(random, 2) ? 256 : 5) - 2;
	}
	return (struct rt_sig_blob){bytes, size};
}
