#include "export/fit.h"

#include <sys/param.h>

#include "analyze/histogram.h"
#include "analyze/sieve.h"
#include "base/units.h"

enum {
	BUCKETS = 1 << (RT_BUCKET_BITS - 1)
};

struct survey {
	double ns_per_tick;
	uint32_t depth;
	/* Slices, by their raw length as --longer-than sees it. */
	uint64_t lengths[BUCKETS];
};

RT_INLINE uint32_t bucket_of(double ns)
{
	return rt_bucket_of((rt_time){ns, 0}) >> 1;
}

RT_INLINE struct rt_error *note_depth(void *context, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)now, (void)arrival;
	struct survey *survey = context;
	frame->tag = frame[-1].tag + 1;
	survey->depth = MAX(survey->depth, frame->tag);
	return NULL;
}

RT_INLINE struct rt_error *note_length(void *context, const struct rt_frame *frame,
				       const struct rt_instant *now, enum rt_end end)
{
	struct survey *survey = context;
	double ticks = (double)(int64_t)(now->ticks - frame->start_ticks);
	survey->lengths[bucket_of(ticks * survey->ns_per_tick)] += end != RT_END_CARRIED;
	return NULL;
}

static struct rt_error *survey_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {note_depth, note_length};
	(void)answer;
	((struct survey *)own)->ns_per_tick = walker->process->ns_per_tick;
	return rt_visit(walker, &visitor, own);
}

static struct rt_error *merge_survey(void *answer, void *own)
{
	struct survey *whole = answer;
	const struct survey *part = own;
	whole->depth = MAX(whole->depth, part->depth);
	for (size_t i = 0; i < BUCKETS; i++)
		whole->lengths[i] += part->lengths[i];
	return NULL;
}

static uint64_t count_from(const struct survey *survey, uint32_t bucket)
{
	uint64_t count = 0;
	for (; bucket < BUCKETS; bucket++)
		count += survey->lengths[bucket];
	return count;
}

/* As an option takes it: "1.2us". `ns` has at most two significant digits. */
static struct rt_figure as_argument(uint64_t ns)
{
	struct rt_figure figure = rt_format_duration((double)ns);
	char *space = strchr(figure.text, ' ');
	memmove(space, space + 1, strlen(space));
	return figure;
}

/* Tries the lengths of two significant digits, from the shortest. */
static void advise_on_length(const struct rt_export *job, const struct rt_viewer *viewer,
			     const struct survey *survey)
{
	uint64_t all = count_from(survey, 0);
	uint64_t kept = all;
	uint64_t ns = 0;
	for (uint64_t step = 1; kept > viewer->capacity && ns < INT64_MAX;) {
		step *= ns == 100 * step ? 10 : 1;
		ns += step;
		kept = count_from(survey, bucket_of((double)ns));
	}
	if (ns)
		job->advise("%s calls are too many for %s, which takes about %s; --longer-than %s "
			    "keeps at most %s",
			    rt_format_count(all).text, viewer->name,
			    rt_format_count(viewer->capacity).text, as_argument(ns).text,
			    rt_format_count(kept).text);
}

struct rt_error *rt_prepare_slices(const struct rt_export *job, const struct rt_viewer *viewer)
{
	static const struct rt_pass pass = {sizeof(struct survey), .walk = survey_block,
					    .merge = merge_survey};
	struct survey survey = {0};
	RT_TRY(rt_sifted_pass_run(job->selection, &pass, &survey));
	job->warn(job->selection);
	advise_on_length(job, viewer, &survey);
	if (viewer->most_depth && survey.depth > viewer->most_depth)
		job->advise("%s levels of calls are too many for %s; --depth %u fits",
			    rt_format_count(survey.depth).text, viewer->name, viewer->most_depth);
	return NULL;
}

struct rt_error *rt_prepare_stacks(const struct rt_export *job, const struct rt_viewer *viewer,
				   enum rt_tree_identity identity, struct rt_tree *tree)
{
	RT_TRY(rt_tree_build(job->selection, identity, tree));
	job->warn(job->selection);

	RT_CLEANUP(rt_vector_free) rt_numbers frames_by_depth = {0};
	for (struct rt_tree_tour tour = {0}; rt_tree_step(tree, &tour);) {
		if (!frames_by_depth.items || tour.depth > frames_by_depth.count)
			RT_TRY(RT_VECTOR_PUSH(&frames_by_depth, 0));
		if (!tour.leaving)
			frames_by_depth.items[tour.depth - 1] += tour.depth;
	}
	uint64_t frames = 0;
	size_t fitting = 0;
	RT_VECTOR_EACH (level, &frames_by_depth) {
		frames += *level;
		fitting += frames <= viewer->capacity;
	}
	if (frames > viewer->capacity)
		job->advise("stacks of %s frames in all are too many for %s, which takes about %s; "
			    "--depth %zu fits",
			    rt_format_count(frames).text, viewer->name,
			    rt_format_count(viewer->capacity).text, MAX(fitting, 1));
	return NULL;
}
