#include "collect/live/watch.h"

#include <sys/param.h>

#include "collect/live/desk.h"
#include "collect/process.h"
#include "proto/clock.h"

/* An inquiry keeps the watch on for this long, and a bulletin is kept as long. */
static const uint64_t lease_ns = 3000000000;

typedef RT_VECTOR(struct rt_frames) segment_list;

bool rt_watch_is_on(const struct rt_watch *watch)
{
	uint64_t until_ns = watch->until_ns;
	return until_ns && rt_clock_ns(CLOCK_MONOTONIC) < until_ns;
}

struct rt_error *rt_watch_publish(struct rt_watch *watch, uint32_t pid, struct rt_frames *segment)
{
	RT_LOCK(&watch->lock);
	const struct rt_bulletin bulletin = {rt_clock_ns(CLOCK_MONOTONIC), pid, *segment};
	RT_TRY(RT_VECTOR_PUSH(&watch->bulletins, bulletin));
	*segment = (struct rt_frames){0};
	return NULL;
}

static void forget_before(struct rt_watch *watch, uint64_t ns)
{
	RT_LOCK(&watch->lock);
	size_t kept = 0;
	RT_VECTOR_EACH (bulletin, &watch->bulletins) {
		if (bulletin->published_ns >= ns) {
			watch->bulletins.items[kept++] = *bulletin;
			continue;
		}
		watch->whole_since_ns = MAX(watch->whole_since_ns, bulletin->published_ns);
		rt_frames_free(&bulletin->segment);
	}
	watch->bulletins.count = kept;
}

void rt_watch_expire(struct rt_watch *watch)
{
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	forget_before(watch, now - MIN(now, lease_ns));
}

void rt_watch_destroy(struct rt_watch *watch)
{
	forget_before(watch, UINT64_MAX);
	rt_vector_free(&watch->bulletins);
}

static void renew(struct rt_watch *watch)
{
	RT_LOCK(&watch->lock);
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	if (now >= watch->until_ns)
		watch->whole_since_ns = now;
	watch->until_ns = now + lease_ns;
}

static struct rt_error *publish_now(void *context, struct rt_drainer *drainer)
{
	(void)context;
	RT_TRY(rt_drainer_write_blocks(drainer));
	return rt_summarizer_publish(&drainer->process.summarizer);
}

static struct rt_error *publish_all(struct rt_recording_state *recording, uint32_t pid,
				    Rt__BulletinsAnswer *answer)
{
	RT_CLEANUP(rt_traced_processes_release) rt_traced_processes held = {0};
	RT_TRY(rt_traced_processes_hold(recording, &held));
	RT_VECTOR_EACH (process, &held) {
		if (pid && rt_traced_process_pid(*process) != pid)
			continue;
		RT_TRY(rt_traced_process_visit(*process, publish_now, NULL));
		answer->processes++;
	}
	return NULL;
}

static void segment_list_free(segment_list *segments)
{
	RT_VECTOR_EACH (segment, segments)
		rt_frames_free(segment);
	rt_vector_free(segments);
}

/* Copies, so that a slow client holds up no process. */
static struct rt_error *copy_bulletins(struct rt_watch *watch, const Rt__BulletinsInquiry *inquiry,
				       Rt__BulletinsAnswer *answer, segment_list *out)
{
	RT_LOCK(&watch->lock);
	answer->until_ns = rt_clock_ns(CLOCK_MONOTONIC);
	answer->is_whole = inquiry->since_ns && inquiry->since_ns >= watch->whole_since_ns;
	RT_VECTOR_EACH (bulletin, &watch->bulletins) {
		if (!answer->is_whole || bulletin->published_ns <= inquiry->since_ns ||
		    (inquiry->pid && bulletin->pid != inquiry->pid))
			continue;
		RT_TRY(RT_VECTOR_PUSH(out, (struct rt_frames){0}));
		RT_TRY(rt_frames_append(&out->items[out->count - 1], &bulletin->segment));
	}
	return NULL;
}

struct rt_error *rt_answer_bulletins(const struct rt_interview *interview)
{
	struct rt_watch *watch = &interview->recording->watch;
	const Rt__BulletinsInquiry *inquiry = interview->inquiry->bulletins;
	Rt__BulletinsAnswer last = RT__BULLETINS_ANSWER__INIT;
	renew(watch);
	RT_TRY(publish_all(interview->recording, inquiry->pid, &last));
	RT_CLEANUP(segment_list_free) segment_list segments = {0};
	RT_TRY(copy_bulletins(watch, inquiry, &last, &segments));
	RT_VECTOR_EACH (segment, &segments) {
		Rt__BulletinsAnswer one = RT__BULLETINS_ANSWER__INIT;
		one.segment = (ProtobufCBinaryData){segment->bytes.count, segment->bytes.items};
		RT_TRY(rt_line_send(interview->fd, RT_ANSWER(BULLETINS, bulletins, &one, true)));
	}
	return rt_line_send(interview->fd, RT_ANSWER(BULLETINS, bulletins, &last, false));
}
