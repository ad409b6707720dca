/* Runs programs whose hooks log their sites, and checks each against DWARF and the unwinder. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "base/vector.h"
#include "fixture.h"
#include "support/compile.h"
#include "support/files.h"

enum {
	MOST_ADDRESS = 64 << 20
};

struct toolchain {
	const char *hooks_compiler, *compiler, *runner, *strip;
};

static const struct toolchain gcc = {"gcc", "gcc", "", "strip"};
static const struct toolchain clang = {"gcc", "clang-19", "", "strip"};
static const struct toolchain gxx = {"gcc", "g++", "", "strip"};
static const struct toolchain clangxx = {"gcc", "clang++-19", "", "strip"};
static const struct toolchain aarch64 = {"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc",
					 "qemu-aarch64 -L /usr/aarch64-linux-gnu",
					 "aarch64-linux-gnu-strip"};

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the scopes of the programs. */
static void mark_inlined_copies(Dwarf_Die *parent, bool *is_copy, size_t size)
{
	Dwarf_Die die;
	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine) {
			mark_inlined_copies(&die, is_copy, size);
			continue;
		}
		Dwarf_Addr base, low, high;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &low, &high)) > 0;)
			if (low < high && high <= size)
				memset(is_copy + low, true, high - low);
	}
}

/* For each address, whether DWARF has it in an inlined copy. */
static const bool *map_inlined_copies(Dwarf *dwarf)
{
	bool *is_copy = rt_test_keep(calloc(MOST_ADDRESS, sizeof(*is_copy)));
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		mark_inlined_copies(&die, is_copy, MOST_ADDRESS);
	return is_copy;
}

static uint64_t next_number(const char **text)
{
	return strtoull(*text, (char **)text, 16);
}

/* Checks the sites in `log` as they are in `file`, and counts those that are inlined. */
static int check_sites(const char *file, const char *log, const char *build)
{
	RT_CLEANUP(rt_close_fd) int fd = open(rt_test_path("program"), O_RDONLY);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	cr_assert(dwarf && *log);
	struct rt_image *image = rt_fixture_open(file), *named = rt_fixture_open("program");
	RT_CLEANUP(rt_map_free) struct rt_map first_distances = {0};
	const bool *is_copy = map_inlined_copies(dwarf);
	int inlined = 0;
	for (; *log; log++) {
		struct rt_hook_call call = {.return_address = next_number(&log)};
		call.function_address = next_number(&log);
		/* A site is examined once, and the answer must hold for every later call. */
		uint64_t distance = next_number(&log);
		if (!rt_map_find(&first_distances, call.return_address))
			*rt_map_add(&first_distances, call.return_address) = distance;
		call.frame_pointer_distance =
			(int64_t)*rt_map_find(&first_distances, call.return_address);
		call.linkage_name = rt_fixture_symbol(image, call.function_address).linkage_name;
		uint64_t true_size = next_number(&log);
		const char *name = rt_fixture_symbol(named, call.function_address).name;
		const char *host = rt_fixture_symbol(named, call.return_address).name;
		const char *what = rt_test_format("%s, %s: %s in %s", build, file, name, host);

		struct rt_hook_site site = rt_fixture_hook_site(image, call);
		/* Where clang merges the hook calls of two copies, DWARF gives the call to neither.
		 */
		bool is_inlined = is_copy[call.return_address - 1] || strcmp(name, host) != 0;
		cr_expect_eq(site.inlined, is_inlined, "%s", what);
		bool may_be_unknown = site.inlined || strstr(name, "realigned");
		cr_expect(site.frame_size == true_size || (may_be_unknown && !site.frame_size),
			  "%s: a frame of %u bytes, not %lu", what, site.frame_size, true_size);
		inlined += site.inlined;
	}
	rt_image_close(image);
	rt_image_close(named);
	dwarf_end(dwarf);
	return inlined;
}

static int check_build(const struct toolchain *tools, const char *source, const char *flags)
{
	const char *log = rt_fixture_shell("test -e log.o || %s -c \"$P/site_log.c\" -o log.o;"
					   "%s -g %s \"$P/%s\" log.o -o program;"
					   "%s -g program -o no-dwarf; %s program -o stripped;"
					   "%s ./program",
					   tools->hooks_compiler, tools->compiler, flags, source,
					   tools->strip, tools->strip, tools->runner);
	const char *build = rt_test_format("%s %s", tools->compiler, flags);
	check_sites("stripped", log, build);
	return check_sites("no-dwarf", log, build);
}

static void check_c(const struct toolchain *tools)
{
	static const char *const flags[] = {
		"-O0", "-O2", "-O3 -fno-omit-frame-pointer", "-O2 -flto", "-O2 -fno-pie -no-pie",
	};
	for (size_t i = 0; i < RT_COUNT(flags); i++)
		cr_expect_gt(check_build(tools, "shapes.c",
					 rt_test_format("-finstrument-functions %s", flags[i])),
			     0);
}

Test(hook_sites, gcc_sites_agree_with_dwarf_and_the_unwinder)
{
	check_c(&gcc);
	cr_expect_gt(check_build(&gcc, "shapes.c", "-finstrument-functions -O2 -fno-plt"), 0);
}

Test(hook_sites, clang_sites_agree_with_dwarf_and_the_unwinder)
{
	check_c(&clang);
}

Test(hook_sites, aarch64_sites_agree_with_dwarf_and_the_unwinder)
{
	check_c(&aarch64);
}

Test(hook_sites, cpp_sites_agree_with_dwarf_and_the_unwinder)
{
	cr_expect_gt(check_build(&gxx, "classes.cpp", "-finstrument-functions -O2"), 0);
	cr_expect_gt(check_build(&clangxx, "classes.cpp", "-finstrument-functions -O2"), 0);
}

#define CHECKOUT RT_SYMBOLS_PROGRAMS "/../../.."
#define JSON_PROGRAM CHECKOUT "/tests/bench/programs/json.cpp"

/* `source` takes long to compile, so its object is kept between runs. */
static void check_real_program(const struct toolchain *tools, const char *source, const char *more,
			       const char *arguments)
{
	const char *object = rt_test_compile(
		"large.o",
		RT_ARGV(tools->compiler, "-O2", "-g", "-finstrument-functions", "-c", source),
		NULL);
	const char *log = rt_fixture_shell(
		"gcc -c \"$P/site_log.c\" -o log.o;"
		"%s '%s' %s log.o -lm -o program;"
		"strip -g program -o no-dwarf;"
		"./program %s >output; grep -E '^(\\w+ ){3}\\w+$' output | sort -u",
		tools->compiler, object, more, arguments);
	check_sites("program", log, tools->compiler);
	cr_expect_gt(check_sites("no-dwarf", log, tools->compiler), 500);
}

static void check_duktape(const struct toolchain *tools)
{
	check_real_program(tools, "/usr/share/duktape/duktape.c",
			   "-I/usr/share/duktape '" CHECKOUT "/deploy/demo/duk.c'",
			   "'" CHECKOUT "/deploy/demo/words.js' 1");
}

Test(hook_sites, duktape_by_gcc_agrees_with_dwarf)
{
	check_duktape(&gcc);
}

Test(hook_sites, duktape_by_clang_agrees_with_dwarf)
{
	check_duktape(&clang);
}

Test(hook_sites, nlohmann_json_by_gcc_agrees_with_dwarf)
{
	check_real_program(&gxx, JSON_PROGRAM, "", "7");
}

Test(hook_sites, nlohmann_json_by_clang_agrees_with_dwarf)
{
	check_real_program(&clangxx, JSON_PROGRAM, "\"$P/whole_string.cpp\"", "7");
}

Test(hook_sites, hooks_added_after_inlining_are_never_inlined)
{
	cr_expect_eq(check_build(&clang, "shapes.c", "-finstrument-functions-after-inlining -O2"),
		     0);
}

Test(hook_sites, only_the_first_hook_in_the_function_or_its_clone_is_an_entry)
{
	static const struct {
		const char *host, *entered;
		bool is_elsewhere, first_is_inlined;
	} rows[] = {
		{"f", "f", false, false},
		{"f", "f", true, false},
		{"f", "g", false, true},
		{"f", "g", true, true},
		{"f.isra.0", "f", false, false},
		{"f.cold", "f", false, true},
		{"f.part.0.isra.0", "f", false, true},
		{"_ZN1AC2Ev.constprop.0", "_ZN1AC1Ev", true, false},
	};
	/* With the hook in another module, its calls go through a slot. */
	rt_test_write_text(
		rt_test_path("a.s"),
		".irp name, f, g, f.isra.0, f.cold, f.part.0.isra.0, _ZN1AC2Ev.constprop.0\n"
		".type \\name, @function\n"
		"\\name: call *hook@GOTPCREL(%rip); call *hook@GOTPCREL(%rip)\n"
		".size \\name, 12\n"
		".endr\n");
	rt_fixture_shell("gcc -shared -nostdlib a.s -o library");
	struct rt_image *image = rt_fixture_open("library");
	for (size_t i = 0; i < RT_COUNT(rows); i++) {
		struct rt_hook_call call = {
			.return_address = rt_fixture_address("library", rows[i].host) + 6,
			.function_address =
				rows[i].is_elsewhere
					? 0
					: rt_fixture_address("library", rows[i].entered),
			.linkage_name = rows[i].entered,
		};
		cr_expect_eq(rt_fixture_hook_site(image, call).inlined, rows[i].first_is_inlined,
			     "row %zu", i);
		call.return_address += 6;
		cr_expect(rt_fixture_hook_site(image, call).inlined, "row %zu", i);
	}
	rt_image_close(image);
}
