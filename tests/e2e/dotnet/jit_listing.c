/* `ringtrace jit` agrees with the listing that the runtime prints in the same run. */
#include <stdio.h>
#include <stdlib.h>

#include "e2e/dotnet/programs.h"
#include "support/files.h"

#define HEADING "; Assembly listing for method "

static const char *const callers[] = {
	"Small",   "Large",  "LargeAgain", "Forced",	"Guarded",
	"Virtual", "Barred", "Handler",	   "Recursive",
};

static const char *listing_of(const char *all, const char *caller)
{
	const char *start = strstr(all, rt_test_format(HEADING "Callers:%s(", caller));
	cr_assert(start, "the runtime did not list %s", caller);
	const char *end = strstr(start + 1, HEADING) ?: strchr(start, '\0');
	return rt_test_format("%.*s", (int)(end - start), start);
}

/* An instruction is its offset, size and mnemonic, and the method that it calls. */
static const char *their_instructions(const char *listing)
{
	const char *text = "";
	size_t offset = 0;
	for (char *rest = rt_test_format("%s", listing), *line; (line = strsep(&rest, "\n"));) {
		char bytes[64], mnemonic[32], type[64], method[64];
		if (*line != ' ' || sscanf(line, " %63[0-9A-F] %31s", bytes, mnemonic) != 2)
			continue;
		const char *operand = strstr(line, mnemonic) + strlen(mnemonic);
		bool calls = sscanf(operand, " [%63[A-Za-z]:%63[A-Za-z]", type, method) == 2 ||
			     sscanf(operand, " %63[A-Za-z]:%63[A-Za-z](", type, method) == 2;
		text = rt_test_format(
			"%s%zu %zu %s %s\n", text, offset, strlen(bytes) / 2, mnemonic,
			calls && !strcmp(mnemonic, "call") ? rt_test_format("%s.%s", type, method)
							   : "");
		offset += strlen(bytes) / 2;
	}
	return text;
}

static const char *our_instructions(json_object *version)
{
	const char *text = "";
	RT_JSON_EACH (instruction, version, "instructions") {
		const char *words = rt_test_json_string(instruction, "text");
		json_object *target = rt_test_json_field(instruction, "target");
		text = rt_test_format(
			"%s%ld %ld %.*s %s\n", text, rt_test_json_int(instruction, "offset"),
			rt_test_json_int(instruction, "bytes"), (int)strcspn(words, " "), words,
			target ? json_object_get_string(target) : "");
	}
	return text;
}

static long their_inlinee_count(const char *listing)
{
	char *at = strstr(listing, " inlinees with PGO data;");
	long count = 0;
	if (!at)
		return 0;
	while (at[-1] != '\n')
		at--;
	for (int kind = 0; kind < 3; kind++, at = strchr(at, ';'))
		count += strtol(at + 1, &at, 10);
	return count;
}

static long occurrences(const char *text, const char *part)
{
	long count = 0;
	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

/* Each refusal is a call in the listing, and each call there is a refusal. */
static void expect_same_decisions(json_object *answer, const char *name, const char *listing)
{
	const char *instructions = their_instructions(listing);
	long inlined = 0, refused = 0;
	RT_JSON_EACH (decision, answer, "inlining") {
		if (strcmp(rt_test_json_string(decision, "inliner"), name) != 0)
			continue;
		long times = rt_test_json_int(decision, "times");
		bool is_inlined = rt_test_json_bool(decision, "inlined");
		*(is_inlined ? &inlined : &refused) += times;
		const char *call =
			rt_test_format("call %s\n", rt_test_json_string(decision, "inlinee"));
		if (strcmp(rt_test_json_string(decision, "reason"), "target not direct") == 0)
			call = "call \n";
		if (!is_inlined)
			cr_expect_eq(occurrences(instructions, call), times, "%s: %s", name, call);
	}
	cr_expect_eq(inlined, their_inlinee_count(listing), "%s", name);
	cr_expect_eq(refused, occurrences(instructions, " call "), "%s", name);
}

Test(jit, a_seccomp_filter_costs_only_the_targets_that_it_forbids_reading)
{
	const char *confiner = rt_compile(&rt_hookless_toolchain, "values/hazards.c", NULL);
	const char *const *command =
		RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET), rt_inlining(RT_NEWEST_DOTNET));
	/* As in a container, ringtrace is under the filter too. */
	for (int peeks = 0; peeks < 2; peeks++) {
		const char *trace = rt_new_trace_path();
		struct rt_test_result result = rt_test_run(
			rt_test_join(RT_ARGV(confiner, "confines", peeks ? "peeks" : "kills"),
				     rt_record_command(trace, RT_ARGV("--jit"), command)));
		cr_assert_eq(result.status, 0, "%s", result.err);
		cr_expect_eq(!strstr(result.err, "process_vm_readv"), peeks, "%s", result.err);
		json_object *large = rt_test_json_at(
			rt_ask("jit", trace, RT_ARGV("--asm", "Callers.Large")), "compilations", 0);
		cr_expect_eq(!!strstr(our_instructions(large), "Callees.Large"), peeks);
	}
}

Test(jit, decisions_and_instructions_agree_with_the_runtimes_listing)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = RT_ARGV(rt_dotnet_host(version), rt_inlining(version));
		const char *path = rt_test_path("listing %d", version);
		const char *const *settings =
			RT_ARGV("env", "DOTNET_TieredCompilation=0", "DOTNET_JitDisasm=Callers:*",
				"DOTNET_JitDisasmWithCodeBytes=1",
				rt_test_format("DOTNET_JitStdOutFile=%s", path));
		const char *trace =
			rt_record(RT_ARGV("--jit"), rt_test_join(settings, command)).trace;
		const char *all = rt_test_read_file(path, &(size_t){0});
		json_object *answer = rt_ask("jit", trace, RT_ARGV("--asm", "Callers.*"));
		for (size_t i = 0; i < sizeof(callers) / sizeof(*callers); i++) {
			const char *name = rt_test_format("Callers.%s", callers[i]);
			const char *listing = listing_of(all, callers[i]);
			json_object *ours = rt_test_json_find(answer, "compilations", "name", name);
			RT_EXPECT_TEXT(our_instructions(ours), their_instructions(listing));
			RT_EXPECT_CONTAINS(listing,
					   rt_test_format("; Total bytes of code %ld\n",
							  rt_test_json_int(ours, "code_bytes")));
			expect_same_decisions(answer, name, listing);
		}
	}
}
