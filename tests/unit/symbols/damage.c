#include <fcntl.h>

#include "base/cleanup.h"
#include "fixture.h"
#include "support/files.h"
#include "support/random.h"

enum {
	CODE_START = 0x1000,
	CODE_END = 0x1600,
	ROUNDS = 400
};

static void ask_about_all_code(struct rt_image *image)
{
	for (uint64_t address = CODE_START; address < CODE_END; address += 23) {
		struct rt_symbol symbol = rt_fixture_symbol(image, address);
		if (!symbol.name[0] || !symbol.file[0] != !symbol.line)
			cr_assert_fail("\"%s\" at %s:%u", symbol.name, symbol.file, symbol.line);
		rt_fixture_hook_site(image, (struct rt_hook_call){address + 20, address,
								  symbol.linkage_name, 16});
	}
	rt_image_close(image);
}

/* Gives whether the file opened. */
static bool try_bytes(const char *path, const char *bytes, size_t size)
{
	unlink(path);
	rt_test_write_file(path, bytes, size);
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY);
	struct rt_image *image;
	struct rt_error *err = rt_image_open(fd, path, &rt_debug_opener_direct, &image);
	if (err) {
		RT_EXPECT_CONTAINS(rt_error_message(err), path);
		rt_error_free(err);
		return false;
	}
	ask_about_all_code(image);
	return true;
}

static void damage_build(const char *compiler, uint64_t seed)
{
	rt_fixture_shell("%s -O2 -finstrument-functions \"$P/shapes.c\" -o program", compiler);
	size_t size;
	const char *sound = rt_test_read_file(rt_test_path("program"), &size);
	const char *path = rt_test_path("damaged");
	char *bytes = rt_test_keep(malloc(size));
	struct rt_test_random random = {seed};
	int opened = 0;
	for (int round = 0; round < ROUNDS; round++) {
		memcpy(bytes, sound, size);
		for (uint64_t flips = 1 + rt_test_random_below(&random, 100); flips; flips--) {
			char *byte = &bytes[rt_test_random_below(&random, size)];
			*byte = (char)(*byte ^ 1 << rt_test_random_below(&random, 8));
		}
		opened += try_bytes(path, bytes, size);
		try_bytes(path, sound, rt_test_random_below(&random, size));
	}
	cr_expect_gt(opened, ROUNDS / 2);
}

Test(damage, a_corrupt_or_cut_file_gives_an_error_or_an_answer)
{
	damage_build("gcc -g", 1);
	damage_build("clang-19 -g", 2);
	damage_build("gcc -s", 3);
}

Test(damage, a_file_may_be_truncated_while_it_is_open)
{
	rt_fixture_shell("gcc -g -finstrument-functions \"$P/shapes.c\" -o program");
	uint64_t address = rt_fixture_address("program", "main");
	struct rt_image *unread = rt_fixture_open("program"), *used = rt_fixture_open("program");
	const char *name = rt_fixture_symbol(used, address).name;
	cr_assert(!truncate(rt_test_path("program"), 0));
	RT_EXPECT_TEXT(name, "main");
	RT_EXPECT_TEXT(rt_fixture_symbol(unread, address).name,
		       rt_test_format("program+0x%lx", address));
	ask_about_all_code(unread);
	ask_about_all_code(used);
}

Test(damage, what_is_not_elf_is_refused_by_name)
{
	const char *path = rt_test_path("script");
	rt_test_write_text(path, "#!/bin/sh\n");
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY);
	struct rt_image *image;
	struct rt_error *err = rt_image_open(fd, path, &rt_debug_opener_direct, &image);
	cr_assert(err);
	RT_EXPECT_TEXT(
		rt_error_message(err),
		rt_test_format("cannot read the symbols of %s: it is not an ELF file", path));
	rt_error_free(err);
}
