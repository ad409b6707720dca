#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading/jit_answer.h"
#include "cli/reading/reading.h"
#include "cli/reading/warnings.h"

struct settings {
	struct rt_reading_settings reading;
	struct rt_jit_question question;
	const char *code_pattern;
};

static void warn(const struct rt_jit_view *view, bool as_json)
{
	if (view->jit->lost_compilations)
		rt_print_note("%s compilations were lost: the collector fell behind, or they were "
			      "under way when the recording began",
			      rt_format_count(view->jit->lost_compilations).text);
	if (view->hidden_versions && !as_json)
		rt_print_note(
			"%s compilations of .NET's own methods are hidden; --framework shows them",
			rt_format_count(view->hidden_versions).text);
	else if (!view->subjects.count && !view->hidden_versions)
		rt_print_note("the JIT compiled nothing in the chosen processes and time");
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	RT_CLEANUP(rt_jit_free) struct rt_jit jit = {0};
	RT_TRY(rt_jit_load(selection->trace, &jit));
	RT_CLEANUP(rt_jit_view_free) struct rt_jit_view view = {0};
	RT_TRY(rt_jit_view_build(selection, &jit, &settings->question, &view));
	if (settings->code_pattern)
		rt_jit_view_keep_final_code(&view);
	rt_warn_of_trace(selection);
	warn(&view, settings->reading.json);
	return (settings->reading.json ? rt_print_jit_json
				       : rt_print_jit_text)(&view, settings->code_pattern);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct rt_trace_and_pattern operands = rt_trace_and_pattern(invocation);
	if (settings->code_pattern && operands.pattern && !operands.path)
		operands = (struct rt_trace_and_pattern){.path = operands.pattern};
	if (settings->code_pattern && operands.pattern) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new("--asm has its own GLOB; leave out '%s'", operands.pattern);
	}
	settings->question.pattern = settings->code_pattern ?: operands.pattern;
	return rt_read_trace_for(invocation, operands, answer);
}

static const struct rt_option options[] = {
	{"asm", 0, RT_OPTION_TEXT, offsetof(struct settings, code_pattern), "GLOB",
	 .help = "disassemble the optimized code of these methods"},
	{"framework", 0, RT_OPTION_FLAG, offsetof(struct settings, question.wants_framework),
	 .help = "show .NET's own methods too"},
	{0},
};

#define FILTER(field) offsetof(struct settings, reading.filter.field)

/* Those of the other commands that mean something for a compilation. */
static const struct rt_option filters[] = {
	{"only", 0, RT_OPTION_TEXTS, offsetof(struct settings, question.only), "GLOB",
	 .help = "keep only these methods"},
	{"skip", 0, RT_OPTION_TEXTS, offsetof(struct settings, question.skip), "GLOB",
	 .help = "leave out these methods"},
	{"pid", 0, RT_OPTION_COUNTS, FILTER(pids), "PID", .help = "keep only this process"},
	{"from", 0, RT_OPTION_DURATION, FILTER(from_ns), "TIME",
	 .help = "keep what was compiled from this long into the trace"},
	{"until", 0, RT_OPTION_PERIOD, FILTER(until_ns), "TIME", .help = "and up to this long"},
	{"longer-than", 0, RT_OPTION_DURATION, FILTER(longer_than_ns), "TIME",
	 .help = "keep what took the JIT this long, such as 5ms"},
	{0},
};

const struct rt_command rt_jit_command = {
	.name = "jit",
	.summary = "what .NET's JIT compiled and inlined",
	.operands = "[TRACE] [GLOB]",
	.description =
		"Shows each method's compiled versions, what was inlined into each, and what was\n"
		"refused and why. With a GLOB, it also shows where the matching methods went.\n"
		"The trace must come from 'record --jit' or 'attach --jit'.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace record --jit -- dotnet app.dll\n"
		    "ringtrace jit 'Shop.Cart.*'\n"
		    "ringtrace jit --asm Shop.Cart.Total\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0},
						   {NULL, rt_json_options, 0},
						   RT_READING_HOST_GROUP,
						   {"Filters", filters, 0},
						   {0}},
	.settings_size = sizeof(struct settings),
	.max_operands = 2,
	.is_paged = true,
	.run = run,
};
