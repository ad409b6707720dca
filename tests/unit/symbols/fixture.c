#include "fixture.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "support/command.h"
#include "support/files.h"

static void expect_success(const struct rt_error *err)
{
	if (err)
		cr_assert_fail("%s", rt_error_message(err));
}

const char *rt_fixture_shell(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *line = rt_test_vformat(format, arguments);
	va_end(arguments);
	return rt_test_output(RT_ARGV("sh", "-ec", rt_test_format("cd \"$1\"; P=$2; %s", line),
				      "sh", rt_test_scratch(), RT_SYMBOLS_PROGRAMS));
}

struct rt_image *rt_fixture_open(const char *name)
{
	const char *path = rt_test_path("%s", name);
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY);
	struct rt_image *image;
	expect_success(rt_image_open(fd, path, &rt_debug_opener_direct, &image));
	return image;
}

uint64_t rt_fixture_address(const char *file, const char *symbol)
{
	return strtoull(rt_fixture_shell("nm %s | grep ' %s$'", file, symbol), NULL, 16);
}

struct rt_symbol rt_fixture_symbol(struct rt_image *image, uint64_t address)
{
	struct rt_symbol symbol;
	expect_success(rt_image_symbol(image, address, &symbol));
	expect_success(rt_image_source(image, address, &symbol));
	return symbol;
}

struct rt_hook_site rt_fixture_hook_site(struct rt_image *image, struct rt_hook_call call)
{
	struct rt_hook_site site;
	expect_success(rt_image_hook_site(image, &call, &site));
	return site;
}
