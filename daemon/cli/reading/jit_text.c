#include <string.h>

#include "analyze/jit/disassembly.h"
#include "analyze/jit/jit_advice.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/jit_answer.h"

enum {
	/* The runtime has about a hundred. */
	MOST_REASONS = 256,
	INSTRUCTION_WIDTH = 40,
};

struct printer {
	const struct rt_jit_view *view;
	const struct rt_jit *jit;
	bool has_several_processes;
	/* Those that have been printed, for the advice at the end. */
	const char *reasons[MOST_REASONS];
	size_t reason_count;
};

static void print_after(const char *prefix, const char *text)
{
	fputs(prefix, stdout);
	rt_write_text(stdout, text);
}

static void print_reason(struct printer *printer, const char *prefix, const char *reason)
{
	print_after(prefix, reason);
	for (size_t i = 0; i < printer->reason_count; i++) {
		if (printer->reasons[i] == reason)
			return;
	}
	if (printer->reason_count < MOST_REASONS)
		printer->reasons[printer->reason_count++] = reason;
}

/* Ends the line of a decision. */
static void print_outcome(struct printer *printer, const struct rt_jit_decision *decision)
{
	const struct rt_jit *jit = printer->jit;
	if (decision->inliner != jit->versions.items[decision->version].method)
		print_after(", through ", jit->methods.items[decision->inliner].name);
	if (decision->times > 1)
		printf(", %u times", decision->times);
	const struct rt_jit_method *inlinee = &jit->methods.items[decision->inlinee];
	if (*decision->reason && inlinee->has_probes) {
		print_after(": ", decision->reason);
		print_reason(printer, "  ", RT_JIT_PROBE_MARK);
	} else if (*decision->reason) {
		print_reason(printer, ": ", decision->reason);
		if (inlinee->barred_for && strcmp(decision->reason, RT_JIT_MARKED_REASON) == 0)
			print_reason(printer, "; at first: ", inlinee->barred_for);
	}
	putchar('\n');
}

static void print_decisions(struct printer *printer, const struct rt_jit_version *version)
{
	const struct rt_jit *jit = printer->jit;
	uint64_t hidden[2] = {0};
	for (int is_refused = 0; is_refused <= 1; is_refused++) {
		for (uint32_t i = 0; i < version->decision_count; i++) {
			const struct rt_jit_decision *decision =
				&jit->decisions.items[version->first_decision + i];
			if ((*decision->reason != '\0') != is_refused)
				continue;
			if (!rt_jit_view_shows(printer->view, decision)) {
				hidden[is_refused] += decision->times;
				continue;
			}
			print_after(is_refused ? "    refused  " : "    inlined  ",
				    jit->methods.items[decision->inlinee].signature);
			print_outcome(printer, decision);
		}
	}
	if (hidden[0] || hidden[1])
		printf("    calls to the framework: %s inlined, %s refused\n",
		       rt_format_count(hidden[0]).text, rt_format_count(hidden[1]).text);
}

static void print_version(const struct printer *printer, const struct rt_jit_version *version)
{
	const Rt__Compilation *stored = version->stored;
	const struct rt_trace *trace = printer->view->trace;
	printf("  %s: %s bytes, compiled in %s at %s", rt_jit_tier_name(stored->tier),
	       rt_format_count(stored->code.len).text,
	       rt_format_duration((double)stored->duration_ns).text,
	       rt_format_duration((double)rt_jit_version_time(trace, version)).text);
	if (stored->instantiation.len)
		print_after(", as ", version->name);
	if (printer->has_several_processes)
		printf(", in process %u", trace->processes.items[version->process].pid);
	puts(stored->has_probes ? "  " RT_JIT_PROBE_MARK : "");
}

static struct rt_error *print_code(const struct rt_jit *jit, const struct rt_jit_version *version)
{
	RT_CLEANUP(rt_vector_free) rt_instructions code = {0};
	RT_TRY(rt_disassemble(jit, version, &code));
	const struct rt_instruction *located = NULL;
	RT_VECTOR_EACH (at, &code) {
		if (at->line &&
		    (!located || at->line != located->line || at->file != located->file)) {
			print_after("    ; ", at->file);
			printf(":%u\n", at->line);
			located = at;
		}
		printf("    %c%04x%c  %-*s", at->has_label ? 'L' : ' ', at->offset,
		       at->has_label ? ':' : ' ', at->target ? INSTRUCTION_WIDTH : 0, at->text);
		if (at->target)
			print_after(" ; ", at->target);
		putchar('\n');
	}
	return NULL;
}

static void print_uses(struct printer *printer, const rt_places *uses)
{
	const struct rt_jit *jit = printer->jit;
	if (uses->count)
		puts("  where it went:");
	RT_VECTOR_EACH (use, uses) {
		const struct rt_jit_decision *decision = &jit->decisions.items[*use];
		const struct rt_jit_version *host = &jit->versions.items[decision->version];
		print_after(*decision->reason ? "    refused in    " : "    inlined into  ",
			    host->name);
		printf(" (%s)", rt_jit_tier_name(host->stored->tier));
		print_outcome(printer, decision);
	}
}

static void print_advice(const struct printer *printer)
{
	const char *heading = "\nWhat the reasons mean:\n";
	for (size_t i = 0; i < printer->reason_count; i++) {
		const char *advice = rt_jit_advice(printer->reasons[i]);
		if (!advice)
			continue;
		fputs(heading, stdout);
		heading = "";
		print_after("  ", printer->reasons[i]);
		printf(": %s\n", advice);
	}
}

struct rt_error *rt_print_jit_text(const struct rt_jit_view *view, bool with_code)
{
	const struct rt_jit *jit = view->jit;
	struct printer printer = {.view = view, .jit = jit};
	RT_VECTOR_EACH (part, &view->trace->jit_parts)
		printer.has_several_processes |=
			part->process != view->trace->jit_parts.items->process;
	const char *gap = "";
	RT_VECTOR_EACH (subject, &view->subjects) {
		if (ferror(stdout))
			return NULL;
		print_after(gap, jit->methods.items[subject->method].signature);
		gap = "\n";
		puts(subject->versions.count ? "" : "\n  was not compiled by itself");
		RT_VECTOR_EACH (place, &subject->versions) {
			const struct rt_jit_version *version = &jit->versions.items[*place];
			print_version(&printer, version);
			if (with_code)
				RT_TRY(print_code(jit, version));
			else
				print_decisions(&printer, version);
		}
		if (!with_code || !subject->versions.count)
			print_uses(&printer, &subject->uses);
	}
	print_advice(&printer);
	return NULL;
}
