#include <inttypes.h>

#include "base/vector.h"
#include "fixture.h"
#include "support/files.h"

/* Opens `file`, and describes what is at the address that `symbol` has in `unstripped`. */
static const char *describe(const char *file, const char *unstripped, const char *symbol)
{
	struct rt_image *image = rt_fixture_open(file);
	struct rt_symbol found = rt_fixture_symbol(image, rt_fixture_address(unstripped, symbol));
	const char *text = rt_test_format("%s|%s|%s|%s:%u", found.name, found.signature,
					  found.linkage_name, found.file, found.line);
	rt_image_close(image);
	return text;
}

static bool has_names(const char *file)
{
	struct rt_image *image = rt_fixture_open(file);
	bool result = rt_image_has_names(image);
	rt_image_close(image);
	return result;
}

/* Describes the one function of a library, which has this symbol. */
static const char *describe_label(const char *symbol)
{
	rt_test_write_text(
		rt_test_path("label.s"),
		rt_test_format(".type \"%s\",@function\n\"%s\": start: ret\n", symbol, symbol));
	rt_fixture_shell("gcc -shared -nostdlib label.s -o label");
	return describe("label", "label", "start");
}

Test(names, cpp_names_are_as_the_programmer_wrote_them)
{
	static const struct {
		const char *symbol, *name, *signature;
		int line;
	} rows[] = {
		{"_ZN3net6SocketC[12]Ei", "net::Socket::Socket", "net::Socket::Socket(int)", 15},
		{"_ZNK3net6Socket4readEPci", "net::Socket::read",
		 "net::Socket::read(char*, int) const", 19},
		{"_ZZ.*twiceEi", "net::Socket::read::Local::twice",
		 "net::Socket::read(char*, int) const::Local::twice(int)", 22},
		{"_ZN3net6Socket4peerB5cxx11Ev", "net::Socket::peer", "net::Socket::peer()", 31},
		{"_ZN3net6SocketclEi", "net::Socket::operator()", "net::Socket::operator()(int)",
		 36},
		{"_ZN3BoxIiE3getEv", "Box<int>::get", "Box<int>::get()", 43},
		{"_ZN.*hidden.*", "(anonymous namespace)::hidden<int>",
		 "int (anonymous namespace)::hidden<int>(int)", 51},
		{"main", "main", "", 57},
	};
	static const char *const compilers[][2] = {
		{"g++", "net::Socket::read::{lambda(int)#1}::operator()"},
		{"clang++-19", "net::Socket::read::$_0::operator()"},
	};
	for (size_t c = 0; c < RT_COUNT(compilers); c++) {
		rt_fixture_shell("%s -g \"$P/classes.cpp\" -o program", compilers[c][0]);
		struct rt_image *image = rt_fixture_open("program");
		for (size_t i = 0; i < RT_COUNT(rows); i++) {
			struct rt_symbol found = rt_fixture_symbol(
				image, rt_fixture_address("program", rows[i].symbol));
			RT_EXPECT_TEXT(found.name, rows[i].name);
			RT_EXPECT_TEXT(found.signature, rows[i].signature);
			RT_EXPECT_TEXT(rt_test_format("%s:%u", found.file, found.line),
				       rt_test_format(RT_SYMBOLS_PROGRAMS "/classes.cpp:%d",
						      rows[i].line));
		}
		struct rt_symbol lambda =
			rt_fixture_symbol(image, rt_fixture_address("program", "_ZZNK3net.*clEi"));
		RT_EXPECT_TEXT(lambda.name, compilers[c][1]);
		cr_expect_eq(lambda.line, 27);
		rt_image_close(image);
	}
}

Test(names, clone_suffixes_are_dropped)
{
	static const char *const clones[] = {
		"f.cold",	 "f.part.0.isra.12.cold",
		"f.constprop.0", "f.lto_priv.1",
		"f.localalias",	 "f.__uniq.123456789012345678901234567890.llvm.42",
	};
	for (size_t i = 0; i < RT_COUNT(clones); i++)
		RT_EXPECT_TEXT(describe_label(clones[i]), "f||f|:0");
	RT_EXPECT_TEXT(describe_label("_Z1fi.isra.0"), "f|f(int)|_Z1fi|:0");
	RT_EXPECT_TEXT(describe_label("main.run"), "main.run||main.run|:0");
}

Test(names, a_symbol_past_the_demanglers_limits_keeps_what_can_be_read)
{
	char pointers[20000] = {0};
	memset(pointers, 'P', sizeof(pointers) - 1);
	const char *symbol = rt_test_format("_Z1f%si", pointers);
	RT_EXPECT_TEXT(describe_label(symbol), rt_test_format("f|%s|%s|:0", symbol, symbol));

	symbol = rt_test_format("_Z1fI%siEvv", pointers);
	RT_EXPECT_TEXT(describe_label(symbol), rt_test_format("%s||%s|:0", symbol, symbol));

	/* Each parameter holds the one before it twice. */
	symbol = "_Z1f1AIiiE";
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		symbol = rt_test_format("%sS_IS%c_S%c_E", symbol, *digit, *digit);
	RT_EXPECT_TEXT(describe_label(symbol), rt_test_format("f|%s|%s|:0", symbol, symbol));
}

Test(names, clangs_constrained_templates_are_readable)
{
	const char *symbol = "_ZN7ValueTy3getIiTnNSt9enable_ifIXsr1AIT_E5valueEiE4typeELi0EEEvS3_";
	RT_EXPECT_TEXT(describe_label(symbol),
		       rt_test_format("ValueTy::get<int, ...>|%s|%s|:0", symbol, symbol));
}

Test(names, the_public_alias_wins)
{
	rt_test_write_text(rt_test_path("a.c"),
			   "static void body(void) {}\n"
			   "void __work(void) __attribute__((alias(\"body\")));\n"
			   "void work(void) __attribute__((weak, alias(\"body\")));\n");
	rt_fixture_shell("gcc -shared a.c -o library; strip library -o stripped");
	RT_EXPECT_TEXT(describe("library", "library", "body"), "work||work|:0");
	RT_EXPECT_TEXT(describe("stripped", "library", "body"), "work||work|:0");
}

Test(names, a_canonical_plt_entry_has_its_functions_name)
{
	rt_test_write_text(rt_test_path("a.c"),
			   "#include <stdio.h>\nint main(void) { printf(\"%p\", puts); }\n");
	const char *address = rt_fixture_shell("gcc -fno-pie -no-pie a.c -o program; ./program");
	struct rt_image *image = rt_fixture_open("program");
	RT_EXPECT_TEXT(rt_fixture_symbol(image, strtoull(address, NULL, 16)).name, "puts");
	rt_image_close(image);
}

Test(names, every_form_of_dwarf_gives_an_absolute_file_and_a_line)
{
	static const char *const compilers[] = {"gcc", "clang-19"};
	static const char *const flags[] = {
		"-gdwarf-4",
		"-gdwarf-5",
		"-g -O2 -flto",
		"-g -gz",
		"-g -gsplit-dwarf",
		"-gdwarf-4 -gsplit-dwarf",
		"-g1",
		"-g -ffunction-sections -Wl,--gc-sections",
	};
	rt_fixture_shell("mkdir source out");
	rt_test_write_text(rt_test_path("source/a.c"), "int unused(void) { return 1; }\n"
						       "\n"
						       "int main(void) {\n"
						       "return 0; }\n");
	for (size_t c = 0; c < RT_COUNT(compilers); c++)
		for (size_t i = 0; i < RT_COUNT(flags); i++) {
			rt_fixture_shell("cd out; %s %s .././source//a.c -o ../program",
					 compilers[c], flags[i]);
			const char *found = describe("program", "program", "main");
			cr_expect_str_eq(
				found,
				rt_test_format("main||main|%s:3", rt_test_path("source/a.c")),
				"%s %s: %s", compilers[c], flags[i], found);
		}
}

Test(names, a_debuglink_is_followed_only_to_the_same_build)
{
	static const char *const build_ids[] = {"sha1", "none"};
	const char *named = "recursive||recursive|" RT_SYMBOLS_PROGRAMS "/shapes.c:13";
	for (size_t i = 0; i < RT_COUNT(build_ids); i++) {
		rt_fixture_shell("gcc -g -Wl,--build-id=%s \"$P/shapes.c\" -o full;"
				 "objcopy --only-keep-debug full app.debug;"
				 "objcopy --strip-all --add-gnu-debuglink=app.debug full app",
				 build_ids[i]);
		RT_EXPECT_TEXT(describe("app", "full", "recursive"), named);

		rt_fixture_shell("mkdir .debug; mv app.debug .debug; mkfifo app.debug");
		RT_EXPECT_TEXT(describe("app", "full", "recursive"), named);
		cr_expect(has_names("app"));

		rt_fixture_shell("gcc -g -O1 \"$P/shapes.c\" -o .debug/app.debug");
		RT_EXPECT_TEXT(describe("app", "full", "recursive"),
			       rt_test_format("app+0x%" PRIx64 "|||:0",
					      rt_fixture_address("full", "recursive")));
		cr_expect_not(has_names("app"));
		rt_fixture_shell("rm -r .debug app.debug");
	}
}

Test(names, the_build_id_is_the_linkers)
{
	rt_fixture_shell("gcc -Wl,--build-id=0x0123456789abcdef \"$P/shapes.c\" -o with;"
			 "gcc -Wl,--build-id=none \"$P/shapes.c\" -o without");
	struct rt_image *with = rt_fixture_open("with"), *without = rt_fixture_open("without");
	const uint8_t *id;
	cr_assert_eq(rt_image_build_id(with, &id), 8);
	cr_expect_arr_eq(id, "\x01\x23\x45\x67\x89\xab\xcd\xef", 8);
	cr_expect_eq(rt_image_build_id(without, &id), 0);
	rt_image_close(with);
	rt_image_close(without);
}
