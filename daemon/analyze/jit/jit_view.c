#include "analyze/jit/jit_view.h"

#include <sys/param.h>

#include "base/order.h"
#include "base/suggest.h"
#include "proto/choice.h"

/* Distances. The SDK's tools are shown only where there is no application, as in the compiler. */
enum {
	APPLICATION,
	SDK,
	FRAMEWORK,
};

static uint8_t distance_of_origin(Rt__Origin origin)
{
	if (origin == RT__ORIGIN__ORIGIN_APPLICATION)
		return APPLICATION;
	return origin == RT__ORIGIN__ORIGIN_SDK ? SDK : FRAMEWORK;
}

/* The length of a name's first two parts, with their dots. */
static size_t family_length(const char *name)
{
	const char *dot = strchr(name, '.');
	dot = dot ? strchr(dot + 1, '.') : NULL;
	return dot ? (size_t)(dot + 1 - name) : strlen(name);
}

/* The runtime names no assembly for a method that was never compiled by itself. */
static uint8_t guess_distance(const struct rt_jit *jit, const struct rt_jit_method *method)
{
	static const char *const families[] = {
		"System.", "Microsoft.", "Internal.", "Interop.", "<PrivateImplementationDetails>",
		"<null>",
	};
	if (method->last_use == RT_NONE)
		return FRAMEWORK;
	const struct rt_jit_version *host =
		&jit->versions.items[jit->decisions.items[method->last_use].version];
	uint8_t of_host = distance_of_origin(host->stored->origin);
	if (strncmp(method->name, host->name, family_length(method->name)) == 0)
		return of_host;
	for (size_t i = 0; i < RT_COUNT(families); i++) {
		if (strncmp(method->name, families[i], strlen(families[i])) == 0)
			return FRAMEWORK;
	}
	return of_host == SDK ? SDK : APPLICATION;
}

static uint8_t distance_of(const struct rt_jit *jit, const struct rt_jit_method *method)
{
	if (method->last_version == RT_NONE)
		return guess_distance(jit, method);
	return distance_of_origin(jit->versions.items[method->last_version].stored->origin);
}

static struct rt_error *no_match(const struct rt_jit *jit, const char *pattern)
{
	struct rt_suggestions near = {.typed = pattern};
	RT_VECTOR_EACH (method, &jit->methods)
		rt_suggestions_consider(&near, method->name);
	return rt_suggestions_advise(
		&near,
		rt_error_new("no method that the JIT compiled or tried to inline matches '%s'",
			     pattern),
		"a name includes its namespace and class, and ReadyToRun code is compiled only "
		"once "
		"it is hot");
}

static bool matches(const char *pattern, bool as_glob, const char *name)
{
	return as_glob ? rt_pattern_matches_function(pattern, name) : strcmp(pattern, name) == 0;
}

/* `marks` has one for each method, and then one for each version. */
static struct rt_error *mark(const struct rt_jit *jit, const char *pattern, uint8_t bit,
			     uint8_t *marks)
{
	uint8_t *of_versions = marks + jit->methods.count;
	for (int as_glob = 0; as_glob <= 1; as_glob++) {
		bool found = false;
		for (size_t i = 0; i < jit->methods.count; i++) {
			const struct rt_jit_method *method = &jit->methods.items[i];
			if (matches(pattern, as_glob, method->name) ||
			    strcmp(pattern, method->signature) == 0) {
				marks[i] |= bit;
				found = true;
			}
		}
		for (size_t i = 0; i < jit->versions.count; i++) {
			const struct rt_jit_version *version = &jit->versions.items[i];
			if (marks[version->method] & bit ||
			    (version->stored->instantiation.len &&
			     matches(pattern, as_glob, version->name))) {
				of_versions[i] |= bit;
				found = true;
			}
		}
		if (found)
			return NULL;
	}
	return no_match(jit, pattern);
}

struct builder {
	const struct rt_selection *selection;
	struct rt_jit_view *view;
	uint8_t *marks, required;
	/* For each method: its subject, plus one. */
	uint32_t *subject_of;
};

static void end_building(struct builder *builder)
{
	free(builder->marks);
	free(builder->subject_of);
}

static struct rt_error *mark_all(struct builder *builder, const struct rt_jit_question *question)
{
	const struct rt_jit *jit = builder->view->jit;
	if (question->pattern)
		RT_TRY(mark(jit, question->pattern, RT_MARK_WITHIN, builder->marks));
	RT_VECTOR_EACH (pattern, &question->only)
		RT_TRY(mark(jit, *pattern, RT_MARK_ONLY, builder->marks));
	RT_VECTOR_EACH (pattern, &question->skip)
		RT_TRY(mark(jit, *pattern, RT_MARK_SKIP, builder->marks));
	builder->required = (question->pattern ? RT_MARK_WITHIN : 0) |
			    (question->only.count ? RT_MARK_ONLY : 0);
	return NULL;
}

static bool is_version_named(const struct builder *builder, size_t version)
{
	return builder->marks[builder->view->jit->methods.count + version] == builder->required;
}

/* The nearest that has something to show. Only a pattern reaches the framework. */
static uint8_t find_reach(const struct builder *builder)
{
	const struct rt_jit_view *view = builder->view;
	const struct rt_jit *jit = view->jit;
	uint8_t reach = builder->required ? FRAMEWORK : SDK;
	for (size_t i = 0; i < jit->versions.count; i++) {
		if (is_version_named(builder, i))
			reach = MIN(reach, view->distances[jit->versions.items[i].method]);
	}
	for (size_t i = 0; builder->required && i < jit->methods.count; i++) {
		if (builder->marks[i] == builder->required)
			reach = MIN(reach, view->distances[i]);
	}
	return reach;
}

uint64_t rt_jit_version_time(const struct rt_trace *trace, const struct rt_jit_version *version)
{
	return version->stored->start_ns - MIN(trace->start_ns, version->stored->start_ns);
}

static bool is_selected(const struct rt_selection *selection, const struct rt_jit_version *version)
{
	const struct rt_filter *filter = &selection->filter;
	uint64_t time = rt_jit_version_time(selection->trace, version);
	return rt_selection_has_process(selection, version->process) && time >= filter->from_ns &&
	       (!filter->until_ns || time < filter->until_ns) &&
	       version->stored->duration_ns >= filter->longer_than_ns;
}

static struct rt_error *find_subject(struct builder *builder, uint32_t method,
				     struct rt_jit_subject **out)
{
	struct rt_jit_view *view = builder->view;
	if (!builder->subject_of[method]) {
		RT_TRY(RT_VECTOR_PUSH(&view->subjects, (struct rt_jit_subject){.method = method}));
		builder->subject_of[method] = view->subjects.count;
	}
	*out = &view->subjects.items[builder->subject_of[method] - 1];
	return NULL;
}

static struct rt_error *add_subjects(struct builder *builder)
{
	struct rt_jit_view *view = builder->view;
	const struct rt_jit *jit = view->jit;
	struct rt_jit_subject *subject;
	for (uint32_t i = 0; i < jit->versions.count; i++) {
		const struct rt_jit_version *version = &jit->versions.items[i];
		if (!is_version_named(builder, i) || !is_selected(builder->selection, version))
			continue;
		if (view->distances[version->method] > view->reach) {
			view->hidden_versions++;
			continue;
		}
		RT_TRY(find_subject(builder, version->method, &subject));
		RT_TRY(RT_VECTOR_PUSH(&subject->versions, i));
	}
	for (uint32_t i = 0; builder->required && i < jit->decisions.count; i++) {
		const struct rt_jit_decision *use = &jit->decisions.items[i];
		bool is_named = builder->marks[use->inlinee] == builder->required ||
				builder->subject_of[use->inlinee];
		if (!is_named || !rt_jit_view_shows(view, use) ||
		    !is_selected(builder->selection, &jit->versions.items[use->version]))
			continue;
		RT_TRY(find_subject(builder, use->inlinee, &subject));
		RT_TRY(RT_VECTOR_PUSH(&subject->uses, i));
	}
	return NULL;
}

static int compare_subjects(const void *left, const void *right, void *context)
{
	const struct rt_jit_method *methods = context;
	return strcmp(methods[((const struct rt_jit_subject *)left)->method].signature,
		      methods[((const struct rt_jit_subject *)right)->method].signature);
}

struct rt_error *rt_jit_view_build(const struct rt_selection *selection, const struct rt_jit *jit,
				   const struct rt_jit_question *question, struct rt_jit_view *view)
{
	size_t count = jit->methods.count;
	view->trace = selection->trace;
	view->jit = jit;
	view->distances = calloc(count + 1, sizeof(*view->distances));
	RT_CLEANUP(end_building)
	struct builder builder = {
		.selection = selection,
		.view = view,
		.marks = calloc(count + jit->versions.count + 1, sizeof(*builder.marks)),
		.subject_of = calloc(count + 1, sizeof(*builder.subject_of)),
	};
	if (!view->distances || !builder.marks || !builder.subject_of)
		return rt_error_no_memory();
	for (size_t i = 0; i < count; i++)
		view->distances[i] = distance_of(jit, &jit->methods.items[i]);
	RT_TRY(mark_all(&builder, question));
	view->reach = question->wants_framework ? FRAMEWORK : find_reach(&builder);
	RT_TRY(add_subjects(&builder));
	RT_VECTOR_SORT(&view->subjects, compare_subjects, jit->methods.items);
	return NULL;
}

void rt_jit_view_free(struct rt_jit_view *view)
{
	RT_VECTOR_EACH (subject, &view->subjects) {
		rt_vector_free(&subject->versions);
		rt_vector_free(&subject->uses);
	}
	rt_vector_free(&view->subjects);
	free(view->distances);
}

static bool is_final(const struct rt_jit *jit, const rt_places *versions, size_t at)
{
	const struct rt_jit_version *version = &jit->versions.items[versions->items[at]];
	Rt__Tier tier = version->stored->tier;
	if (tier == RT__TIER__TIER_OPTIMIZED || tier == RT__TIER__TIER_1 ||
	    tier == RT__TIER__TIER_1_OSR)
		return true;
	for (size_t i = at + 1; i < versions->count; i++) {
		const struct rt_jit_version *later = &jit->versions.items[versions->items[i]];
		if (later->name == version->name && later->process == version->process)
			return false;
	}
	return true;
}

void rt_jit_view_keep_final_code(struct rt_jit_view *view)
{
	RT_VECTOR_EACH (subject, &view->subjects) {
		rt_places *versions = &subject->versions;
		size_t kept = 0;
		for (size_t i = 0; i < versions->count; i++) {
			if (is_final(view->jit, versions, i))
				versions->items[kept++] = versions->items[i];
		}
		versions->count = kept;
	}
}
