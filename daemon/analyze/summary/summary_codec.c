#include "analyze/summary/summary_codec.h"

#include <math.h>

#include "trace/write/packed_column.h"

enum {
	FUNCTION_ID_STEP,
	FUNCTION_CALLS,
	FUNCTION_INLINED_CALLS,
	FUNCTION_THROWN_CALLS,
	FUNCTION_UNTIMED_CALLS,
	FUNCTION_SELF,
	FUNCTION_SELF_ERROR,
	FUNCTION_TOTAL,
	FUNCTION_TOTAL_ERROR,
	FUNCTION_MIN,
	FUNCTION_MAX,
	FUNCTION_BUCKETS,
	FUNCTION_FIELDS
};

enum {
	PATH_ASCENT,
	PATH_CALLEE,
	PATH_CALLS,
	PATH_UNTIMED_CALLS,
	PATH_SELF,
	PATH_SELF_ERROR,
	PATH_FIELDS
};

/* Twice what a collector keeps, as each path may have one beyond the limit; and room to grow. */
enum {
	MOST_STORED_PATHS = 1 << 22
};

void rt_summary_free(struct rt_summary *summary)
{
	rt_tallies_free(&summary->functions);
	rt_call_paths_free(&summary->paths);
}

static uint64_t zigzag(double ns)
{
	int64_t whole = llrint(fmin(fmax(ns, -0x1p62), 0x1p62));
	return (uint64_t)whole << 1 ^ (whole < 0 ? UINT64_MAX : 0);
}

static double unzigzag(uint64_t stored)
{
	return (double)(int64_t)(stored >> 1 ^ -(stored & 1));
}

static rt_time time_at(const uint64_t *fields)
{
	return (rt_time){unzigzag(fields[0]), unzigzag(fields[1])};
}

static struct rt_error *add_buckets(rt_byte_column *column, const struct rt_histogram *histogram)
{
	uint32_t before = 0;
	for (uint32_t i = 0; i < histogram->count; i++) {
		uint32_t bucket = histogram->entries[i] % (1 << RT_BUCKET_BITS);
		const uint64_t fields[] = {bucket - before,
					   histogram->entries[i] >> RT_BUCKET_BITS};
		RT_TRY(rt_column_add_varints(column, fields, RT_COUNT(fields)));
		before = bucket;
	}
	return NULL;
}

static struct rt_error *encode_functions(const struct rt_tallies *tallies, Rt__Summary *out)
{
	RT_CLEANUP(rt_vector_free) rt_byte_column column = {0};
	for (size_t id = 1, before = 0; id < tallies->sums.count; id++) {
		const struct rt_tally *tally = &tallies->sums.items[id];
		const struct rt_histogram *histogram = &tallies->histograms.items[id];
		if (!rt_tally_was_seen(tally))
			continue;
		const uint64_t fields[FUNCTION_FIELDS] = {
			[FUNCTION_ID_STEP] = id - before,
			[FUNCTION_CALLS] = tally->calls[0],
			[FUNCTION_INLINED_CALLS] = tally->calls[1],
			[FUNCTION_THROWN_CALLS] = tally->thrown,
			[FUNCTION_UNTIMED_CALLS] = tally->untimed,
			[FUNCTION_SELF] = zigzag(tally->self[RT_NS]),
			[FUNCTION_SELF_ERROR] = zigzag(tally->self[RT_ERROR_NS]),
			[FUNCTION_TOTAL] = zigzag(tally->total[RT_NS]),
			[FUNCTION_TOTAL_ERROR] = zigzag(tally->total[RT_ERROR_NS]),
			[FUNCTION_MIN] = histogram->count ? zigzag(tally->min) : 0,
			[FUNCTION_MAX] = histogram->count ? zigzag(tally->max) : 0,
			[FUNCTION_BUCKETS] = histogram->count,
		};
		RT_TRY(rt_column_add_varints(&column, fields, FUNCTION_FIELDS));
		RT_TRY(add_buckets(&column, histogram));
		before = id;
	}
	out->function_fields = FUNCTION_FIELDS;
	return rt_column_compress(&column, &out->functions);
}

static struct rt_error *add_path(rt_byte_column *column, const struct rt_call_path *path,
				 uint32_t ascent)
{
	const uint64_t fields[PATH_FIELDS] = {
		[PATH_ASCENT] = ascent,
		[PATH_CALLEE] = path->callee == RT_BEYOND_LIMIT ? 0 : path->callee + 1,
		[PATH_CALLS] = path->calls,
		[PATH_UNTIMED_CALLS] = path->untimed_calls,
		[PATH_SELF] = zigzag(path->self[RT_NS]),
		[PATH_SELF_ERROR] = zigzag(path->self[RT_ERROR_NS]),
	};
	return rt_column_add_varints(column, fields, PATH_FIELDS);
}

static struct rt_error *encode_paths(const struct rt_call_paths *paths, Rt__Summary *out)
{
	const struct rt_call_path *all = paths->all.items;
	if (!all)
		return NULL;
	RT_CLEANUP(rt_free) uint32_t *order = rt_call_paths_depth_first(paths);
	if (!order)
		return rt_error_no_memory();
	RT_CLEANUP(rt_vector_free) rt_byte_column column = {0};
	for (size_t i = 1; i < paths->all.count; i++) {
		const struct rt_call_path *path = &all[order[i]];
		uint32_t ascent = 0;
		for (uint32_t at = order[i - 1]; at != path->parent; at = all[at].parent)
			ascent++;
		RT_TRY(add_path(&column, path, ascent));
		if (path->callee == RT_BEYOND_LIMIT)
			out->path_limit = paths->limit;
	}
	out->path_fields = PATH_FIELDS;
	return rt_column_compress(&column, &out->paths);
}

struct rt_error *rt_summary_encode(const struct rt_summary *summary, Rt__Summary *out)
{
	RT_TRY(encode_functions(&summary->functions, out));
	return encode_paths(&summary->paths, out);
}

/* Those that are absent stay 0, and those beyond the `known` are skipped. */
static void read_fields(struct rt_varints *column, uint32_t stored, uint64_t *fields, size_t known)
{
	for (uint32_t i = 0; i < stored && !column->overrun; i++) {
		uint64_t value = rt_next_varint(column);
		if (i < known)
			fields[i] = value;
	}
	column->overrun |= !stored;
}

static struct rt_error *read_buckets(struct rt_varints *column, uint64_t count,
				     struct rt_histogram *histogram)
{
	for (uint64_t bucket = 0; count--;) {
		bucket += rt_next_varint(column);
		uint64_t calls = rt_next_varint(column);
		if (!calls || calls >> (64 - RT_BUCKET_BITS) || bucket >> RT_BUCKET_BITS)
			return rt_error_damaged();
		RT_TRY(rt_histogram_add(histogram, bucket, calls));
	}
	return NULL;
}

static struct rt_error *decode_functions(struct rt_varints column, uint32_t field_count,
					 struct rt_tallies *out)
{
	for (uint64_t id = 0; column.at < column.end;) {
		uint64_t fields[FUNCTION_FIELDS] = {0};
		read_fields(&column, field_count, fields, FUNCTION_FIELDS);
		uint64_t step = fields[FUNCTION_ID_STEP];
		if (column.overrun || !step || step >= out->sums.count - id)
			return rt_error_damaged();
		id += step;
		struct rt_tally *tally = &out->sums.items[id];
		tally->calls[0] = fields[FUNCTION_CALLS];
		tally->calls[1] = fields[FUNCTION_INLINED_CALLS];
		tally->thrown = fields[FUNCTION_THROWN_CALLS];
		tally->untimed = fields[FUNCTION_UNTIMED_CALLS];
		tally->self = time_at(&fields[FUNCTION_SELF]);
		tally->total = time_at(&fields[FUNCTION_TOTAL]);
		tally->seen_without_call = true;
		if (fields[FUNCTION_BUCKETS]) {
			tally->min = unzigzag(fields[FUNCTION_MIN]);
			tally->max = unzigzag(fields[FUNCTION_MAX]);
		}
		RT_TRY(read_buckets(&column, fields[FUNCTION_BUCKETS], &out->histograms.items[id]));
	}
	return NULL;
}

static struct rt_error *decode_paths(struct rt_varints column,
				     const struct rt_trace_process *process,
				     struct rt_call_paths *out)
{
	out->all.count = 0;
	out->limit = process->summary->path_limit;
	RT_TRY(RT_VECTOR_PUSH(&out->all, (struct rt_call_path){.parent = RT_NONE}));
	while (column.at < column.end) {
		uint64_t fields[PATH_FIELDS] = {0};
		read_fields(&column, process->summary->path_fields, fields, PATH_FIELDS);
		uint32_t parent = out->all.count - 1;
		for (uint64_t i = 0; i < fields[PATH_ASCENT] && parent != RT_NONE; i++)
			parent = out->all.items[parent].parent;
		uint64_t callee = fields[PATH_CALLEE];
		if (column.overrun || parent == RT_NONE || out->all.count > MOST_STORED_PATHS ||
		    callee > rt_callee(process->functions.count - 1, true) + 1 ||
		    (!callee && !out->limit))
			return rt_error_damaged();
		const struct rt_call_path path = {
			.self = time_at(&fields[PATH_SELF]),
			.calls = fields[PATH_CALLS],
			.untimed_calls = fields[PATH_UNTIMED_CALLS],
			.parent = parent,
			.callee = callee ? callee - 1
					 : rt_callee(process->functions.count - 1, false),
		};
		RT_TRY(RT_VECTOR_PUSH(&out->all, path));
	}
	return NULL;
}

struct rt_error *rt_summary_decode(struct rt_decoder *decoder,
				   const struct rt_trace_process *process, struct rt_summary *out)
{
	const Rt__Summary *stored = process->summary;
	RT_CLEANUP(rt_vector_free) rt_column column = {0};
	rt_tallies_free(&out->functions);
	RT_TRY(rt_tallies_grow(&out->functions, process->functions.count));
	RT_TRY(rt_decode_column(decoder, stored->functions, &column));
	RT_TRY(decode_functions(rt_varints_of(&column), stored->function_fields, &out->functions));
	RT_TRY(rt_decode_column(decoder, stored->paths, &column));
	return decode_paths(rt_varints_of(&column), process, &out->paths);
}
