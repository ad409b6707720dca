/* pprof's profile.proto, gzipped: a sample for each call path, with its calls and its self time. */
#include "analyze/words.h"
#include "base/map.h"
#include "export/callees.h"
#include "export/fit.h"
#include "export/gzip.h"
#include "export/protobuf.h"
#include "export/remarks.h"

static const struct rt_viewer viewer = {"pprof", .capacity = 40000000};

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	/* Of a mapping, a location or a function. */
	ID = 1,

	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINE_FRAMES = 10,

	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,

	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4,
	FUNCTION_LINE = 5,
};

/* What a tree's node is on a stack. */
struct level {
	uint32_t location;
	/* The depth that the next location outwards is at; 0 if there is none. */
	uint32_t outer_depth;
};

struct profile {
	struct rt_buffer buffer;
	const struct rt_trace *trace;
	/* From the address of a text to its place in the table, which is written as it grows. */
	struct rt_map strings;
	/* A location is a real call and the inlined copies within it, which pprof marks as such. */
	struct rt_call_paths locations;
	/* By depth. */
	RT_VECTOR(struct level) stack;
};

static void profile_free(struct profile *profile)
{
	rt_buffer_free(&profile->buffer);
	if (profile->buffer.out)
		fclose(profile->buffer.out);
	rt_map_free(&profile->strings);
	rt_call_paths_free(&profile->locations);
	rt_vector_free(&profile->stack);
}

/* No message may be open. The text must last. */
static uint64_t intern(struct profile *profile, const char *text)
{
	uint64_t *place = *text ? rt_map_at(&profile->strings, (uintptr_t)text) : NULL;
	if (!place) {
		profile->buffer.lacked_memory |= *text != '\0';
		return 0;
	}
	if (!*place) {
		*place = profile->strings.count;
		rt_pb_text(&profile->buffer, PROFILE_STRING, text);
	}
	return *place;
}

/* A type and its unit, a label's key and text, or a line's function and number. */
static void write_pair(struct rt_buffer *buffer, unsigned field, uint64_t first, uint64_t second)
{
	size_t pair = rt_pb_open(buffer, field);
	rt_pb_number(buffer, 1, first);
	rt_pb_number(buffer, 2, second);
	rt_pb_close(buffer, pair);
}

static void write_head(struct profile *profile, enum rt_weight weight, const rt_remarks *remarks)
{
	struct rt_buffer *buffer = &profile->buffer;
	rt_pb_text(buffer, PROFILE_STRING, "");
	uint64_t calls = intern(profile, "calls");
	uint64_t time = intern(profile, "time");
	write_pair(buffer, PROFILE_SAMPLE_TYPE, calls, intern(profile, "count"));
	write_pair(buffer, PROFILE_SAMPLE_TYPE, time, intern(profile, "nanoseconds"));
	rt_pb_number(buffer, PROFILE_DEFAULT_TYPE, weight == RT_WEIGHT_CALLS ? calls : time);
	rt_pb_number(buffer, PROFILE_TIME, profile->trace->start_unix_ns);
	rt_pb_number(buffer, PROFILE_DURATION, profile->trace->duration_ns);
	RT_VECTOR_EACH (remark, remarks)
		rt_pb_number(buffer, PROFILE_COMMENT, intern(profile, remark->text));
}

static struct rt_error *push_level(struct profile *profile, uint32_t callee, uint32_t depth)
{
	RT_TRY(RT_VECTOR_RESERVE(&profile->stack, (size_t)depth + 1));
	struct level level = {0, depth - 1};
	if (rt_callee_inlined(callee) && depth > 1)
		level = profile->stack.items[depth - 1];
	level.location = rt_call_paths_extend(&profile->locations, level.location, callee);
	profile->stack.items[depth] = level;
	return level.location ? NULL : rt_error_no_memory();
}

static struct rt_error *write_sample(struct profile *profile, const struct rt_call_path *node,
				     uint32_t depth)
{
	struct rt_buffer *buffer = &profile->buffer;
	uint64_t key = intern(profile, "runtime");
	uint64_t runtime = intern(
		profile, rt_runtime_name(rt_module_of(profile->trace, node->callee)->runtime));
	size_t sample = rt_pb_open(buffer, PROFILE_SAMPLE);
	size_t locations = rt_pb_open(buffer, SAMPLE_LOCATIONS);
	for (; depth; depth = profile->stack.items[depth].outer_depth)
		rt_pb_varint(buffer, profile->stack.items[depth].location);
	rt_pb_close(buffer, locations);
	size_t values = rt_pb_open(buffer, SAMPLE_VALUES);
	rt_pb_varint(buffer, node->calls);
	rt_pb_varint(buffer, rt_estimate_of(node->self).ns);
	rt_pb_close(buffer, values);
	write_pair(buffer, SAMPLE_LABEL, key, runtime);
	rt_pb_close(buffer, sample);
	return rt_buffer_flush_if_full(buffer);
}

/* Ids count from 1, so a function's and a module's are their places plus one. */
static struct rt_error *write_location(struct profile *profile, uint32_t id)
{
	struct rt_buffer *buffer = &profile->buffer;
	const struct rt_call_path *all = profile->locations.all.items;
	size_t location = rt_pb_open(buffer, PROFILE_LOCATION);
	rt_pb_number(buffer, ID, id);
	rt_pb_number(buffer, LOCATION_MAPPING,
		     rt_function_of(profile->trace, all[id].callee)->module + 1);
	for (; id; id = all[id].parent)
		write_pair(buffer, LOCATION_LINE, rt_callee_function(all[id].callee) + 1,
			   rt_function_of(profile->trace, all[id].callee)->line);
	rt_pb_close(buffer, location);
	return rt_buffer_flush_if_full(buffer);
}

static struct rt_error *write_function(struct profile *profile, uint32_t callee)
{
	struct rt_buffer *buffer = &profile->buffer;
	const struct rt_trace_function *function = rt_function_of(profile->trace, callee);
	uint64_t name = intern(profile, function->name);
	uint64_t signature = intern(profile, function->signature);
	uint64_t file = intern(profile, function->file);
	size_t message = rt_pb_open(buffer, PROFILE_FUNCTION);
	rt_pb_number(buffer, ID, rt_callee_function(callee) + 1);
	rt_pb_number(buffer, FUNCTION_NAME, name);
	/* If the two are the same, pprof shortens the name. */
	rt_pb_number(buffer, FUNCTION_SYSTEM_NAME, signature == name ? 0 : signature);
	rt_pb_number(buffer, FUNCTION_FILE, file);
	rt_pb_number(buffer, FUNCTION_LINE, function->line);
	rt_pb_close(buffer, message);
	return rt_buffer_flush_if_full(buffer);
}

static void write_mapping(struct profile *profile, uint32_t module)
{
	struct rt_buffer *buffer = &profile->buffer;
	uint64_t path = intern(profile, profile->trace->modules.items[module].path);
	size_t mapping = rt_pb_open(buffer, PROFILE_MAPPING);
	rt_pb_number(buffer, ID, module + 1);
	rt_pb_number(buffer, MAPPING_FILE, path);
	/* It has functions, files, lines and inlined frames, so pprof looks for none. */
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
		rt_pb_number(buffer, field, true);
	rt_pb_close(buffer, mapping);
}

/* The first mapping, which pprof takes for the program, is that of the costliest root. */
static struct rt_error *write_definitions(struct profile *profile)
{
	const struct rt_trace *trace = profile->trace;
	RT_CLEANUP(rt_free)
	bool *has_function = calloc(trace->functions.count + trace->modules.count, sizeof(bool));
	if (!has_function)
		return rt_error_no_memory();
	bool *has_module = has_function + trace->functions.count;
	for (uint32_t id = 1; id < profile->locations.all.count; id++) {
		uint32_t callee = profile->locations.all.items[id].callee;
		uint32_t module = rt_function_of(trace, callee)->module;
		if (!has_module[module])
			write_mapping(profile, module);
		if (!has_function[rt_callee_function(callee)])
			RT_TRY(write_function(profile, callee));
		has_module[module] = has_function[rt_callee_function(callee)] = true;
		RT_TRY(write_location(profile, id));
	}
	return NULL;
}

struct rt_error *rt_export_pprof(const struct rt_export *job, FILE *out)
{
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_TRY(rt_prepare_stacks(job, &viewer, RT_TREE_BY_CALLEE, &tree));
	RT_CLEANUP(rt_remarks_free) rt_remarks remarks = {0};
	RT_TRY(rt_caveats_list(job->selection, &remarks));
	RT_CLEANUP(profile_free)
	struct profile profile = {.buffer.out = rt_gzip_open(out), .trace = job->selection->trace};
	if (!profile.buffer.out)
		return rt_error_no_memory();
	RT_TRY(rt_call_paths_reset(&profile.locations));

	write_head(&profile, job->weight, &remarks);
	for (struct rt_tree_tour tour = {0}; !ferror(out) && rt_tree_step(&tree, &tour);) {
		const struct rt_call_path *node = &tree.paths.all.items[tour.node];
		if (tour.leaving)
			continue;
		RT_TRY(push_level(&profile, node->callee, tour.depth));
		RT_TRY(write_sample(&profile, node, tour.depth));
	}
	RT_TRY(write_definitions(&profile));
	return rt_buffer_flush(&profile.buffer);
}
