/* A cut or corrupt file never crashes the reader, and never gives a wrong line. */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "fixture.h"
#include "support/files.h"
#include "support/random.h"

enum {
	FLIPS = 4000,
	CUTS = 500
};

static bool is_refused(const struct rt_sample *sample, struct rt_answer answer)
{
	if (answer.failed) {
		RT_EXPECT_CONTAINS(answer.text, sample->path);
		cr_assert_neq(answer.code, ENOMEM);
	}
	return answer.failed;
}

static void put_byte(int fd, size_t at, int byte)
{
	cr_assert_eq(pwrite(fd, &(uint8_t){byte}, 1, (off_t)at), 1);
}

/* Points `*victim`, a file of the sample, at a copy, and damages that in many ways. */
static void expect_survival(const struct rt_sample *sample, const char **victim)
{
	size_t size;
	const char *bytes = rt_test_read_file(*victim, &size);
	*victim = rt_test_path("damaged");
	rt_test_write_file(*victim, bytes, size);
	rt_sample_expect_agreement(sample);
	RT_CLEANUP(rt_close_fd) int fd = open(*victim, O_WRONLY | O_CLOEXEC);
	cr_assert_geq(fd, 0);

	struct rt_test_random random = {size};
	int refused = 0;
	for (int i = 0; i < FLIPS; i++) {
		/* Half of them hit the last 256 bytes, where a bundle has its manifest. */
		size_t at = size - 1 - rt_test_random_below(&random, i % 2 ? size : 256);
		put_byte(fd, at, bytes[at] ^ 1 << rt_test_random_below(&random, 8));
		struct rt_answer answer = rt_sample_read(sample);
		if (is_refused(sample, answer))
			refused++;
		else if (strcmp(answer.text, sample->lines) != 0)
			cr_assert_fail("a flip in byte %zu gives wrong lines", at);
		put_byte(fd, at, bytes[at]);
	}
	cr_expect_gt(refused, 0);

	for (size_t left = size; left;) {
		left -= 1 + rt_test_random_below(&random, MIN(left, 2 * size / CUTS));
		cr_assert_eq(ftruncate(fd, (off_t)left), 0);
		struct rt_answer answer = rt_sample_read(sample);
		if (!is_refused(sample, answer))
			RT_EXPECT_TEXT(answer.text, sample->lines);
	}
}

Test(damage, to_a_pdb_is_survived)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize-", "-debug:portable");
	expect_survival(&sample, &sample.pdb);
}

Test(damage, to_an_assembly_with_an_embedded_pdb_is_survived)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize-", "-debug:embedded");
	expect_survival(&sample, &sample.file);
}

Test(damage, to_a_compressed_bundle_is_survived)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize-", "-debug:portable");
	sample.file =
		rt_sample_bundle(RT_NEWEST_DOTNET, "apphost", "BundleSymbolFiles,EnableCompression",
				 RT_ARGV(sample.file, "Varied.dll", sample.pdb, "Varied.pdb"));
	sample.pdb = NULL;
	expect_survival(&sample, &sample.file);
}

Test(damage, an_embedded_pdb_of_a_false_size_is_refused)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize-", "-debug:embedded");
	size_t size;
	char *bytes = rt_test_read_file(sample.file, &size);
	char *header = memmem(bytes, size, "MPDB", 4);
	cr_assert(header);
	sample.file = rt_test_path("damaged");
	const struct {
		uint32_t size;
		const char *reason;
	} claims[] = {
		{0, "its compressed data is damaged"},
		{1 << 30, "its compressed data is damaged"},
		{UINT32_MAX, "a part of it claims more than 1 GiB"},
	};
	for (size_t i = 0; i < RT_COUNT(claims); i++) {
		memcpy(header + 4, &claims[i].size, 4);
		rt_test_write_file(sample.file, bytes, size);
		RT_EXPECT_CONTAINS(rt_sample_read(&sample).text, claims[i].reason);
	}
}
