#include "analyze/jit/disassembly.h"
#include "analyze/jit/jit_advice.h"
#include "base/json_writer.h"
#include "cli/reading/jit_answer.h"

static struct rt_error *write_code(struct rt_json *json, const struct rt_jit *jit,
				   const struct rt_jit_version *version)
{
	RT_CLEANUP(rt_vector_free) rt_instructions code = {0};
	RT_TRY(rt_disassemble(jit, version, &code));
	rt_json_open(json, "instructions", '[');
	RT_VECTOR_EACH (instruction, &code) {
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "offset", instruction->offset);
		rt_json_count(json, "bytes", instruction->size);
		rt_json_string(json, "text", instruction->text);
		rt_json_string(json, "target", instruction->target);
		rt_json_string(json, "file", instruction->file);
		rt_json_count(json, "line", instruction->line);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	return NULL;
}

static struct rt_error *write_version(struct rt_json *json, const struct rt_jit_view *view,
				      uint32_t place, bool with_code)
{
	const struct rt_jit_version *version = &view->jit->versions.items[place];
	const Rt__Compilation *stored = version->stored;
	rt_json_open(json, NULL, '{');
	rt_json_count(json, "id", place);
	rt_json_string(json, "name", version->name);
	rt_json_string(json, "signature", view->jit->methods.items[version->method].signature);
	rt_json_count(json, "pid", view->trace->processes.items[version->process].pid);
	rt_json_string(json, "tier", rt_jit_tier_name(stored->tier));
	rt_json_bool(json, "instrumented", stored->has_probes);
	rt_json_count(json, "il_bytes", stored->il_size);
	rt_json_count(json, "code_bytes", stored->code.len);
	rt_json_count(json, "start_ns", rt_jit_version_time(view->trace, version));
	rt_json_count(json, "compile_ns", stored->duration_ns);
	if (with_code)
		RT_TRY(write_code(json, view->jit, version));
	rt_json_close(json, '}');
	return NULL;
}

static void write_decision(struct rt_json *json, const struct rt_jit *jit,
			   const struct rt_jit_decision *decision)
{
	const struct rt_jit_version *host = &jit->versions.items[decision->version];
	rt_json_open(json, NULL, '{');
	rt_json_string(json, "inliner", host->name);
	rt_json_string(json, "inlinee", jit->methods.items[decision->inlinee].name);
	rt_json_bool(json, "inlined", !*decision->reason);
	rt_json_string(json, "reason", decision->reason);
	rt_json_string(json, "through",
		       decision->inliner == host->method
			       ? NULL
			       : jit->methods.items[decision->inliner].name);
	rt_json_bool(json, "instrumented", jit->methods.items[decision->inlinee].has_probes);
	rt_json_string(json, "signature", jit->methods.items[decision->inlinee].signature);
	rt_json_count(json, "times", decision->times);
	rt_json_count(json, "compilation", decision->version);
	rt_json_string(json, "tier", rt_jit_tier_name(host->stored->tier));
	rt_json_close(json, '}');
}

/* A decision can be in the view from both of its sides, and is written once. */
static struct rt_error *write_decisions(struct rt_json *json, const struct rt_jit_view *view)
{
	const struct rt_jit *jit = view->jit;
	RT_CLEANUP(rt_free) bool *is_shown = calloc(jit->decisions.count + 1, sizeof(*is_shown));
	if (!is_shown)
		return rt_error_no_memory();
	RT_VECTOR_EACH (subject, &view->subjects) {
		RT_VECTOR_EACH (use, &subject->uses)
			is_shown[*use] = true;
		RT_VECTOR_EACH (place, &subject->versions) {
			const struct rt_jit_version *version = &jit->versions.items[*place];
			for (uint32_t i = version->first_decision;
			     i < version->first_decision + version->decision_count; i++)
				is_shown[i] |= rt_jit_view_shows(view, &jit->decisions.items[i]);
		}
	}
	rt_json_open(json, "inlining", '[');
	for (size_t i = 0; i < jit->decisions.count && !ferror(stdout); i++) {
		if (is_shown[i])
			write_decision(json, jit, &jit->decisions.items[i]);
	}
	rt_json_close(json, ']');
	return NULL;
}

struct rt_error *rt_print_jit_json(const struct rt_jit_view *view, bool with_code)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_count(&json, "lost_compilations", view->jit->lost_compilations);
	rt_json_count(&json, "hidden_compilations", view->hidden_versions);
	rt_json_bool(&json, "cut", rt_trace_is_cut(view->trace));
	rt_json_open(&json, "compilations", '[');
	RT_VECTOR_EACH (subject, &view->subjects) {
		RT_VECTOR_EACH (place, &subject->versions)
			RT_TRY(write_version(&json, view, *place, with_code));
	}
	rt_json_close(&json, ']');
	RT_TRY(write_decisions(&json, view));
	rt_json_close(&json, '}');
	return NULL;
}
