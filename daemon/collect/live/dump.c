#include "collect/live/dump.h"

#include <sys/param.h>

#include "collect/flight/flight.h"
#include "collect/process.h"
#include "proto/clock.h"

/* One process's. */
struct part {
	enum rt_taking taking;
	/* NULL if it had nothing to save. It lasts as long as the process is held. */
	struct rt_flight *flight;
	struct rt_dumped dumped;
	/* Of a copy: what comes before and after the chunks. */
	uint64_t process_id;
	struct rt_frames head, tail;
};

typedef RT_VECTOR(struct part) part_list;

static void free_part(struct part *part)
{
	rt_chunks_release(&part->dumped.chunks);
	rt_frames_free(&part->head);
	rt_frames_free(&part->tail);
}

static void free_parts(part_list *parts)
{
	RT_VECTOR_EACH (part, parts)
		free_part(part);
	rt_vector_free(parts);
}

static struct rt_error *add_end(struct rt_frames *frames)
{
	Rt__End end = RT__END__INIT;
	end.cause = RT__END_CAUSE__END_STOPPED;
	end.monotonic_ns = rt_clock_ns(CLOCK_MONOTONIC);
	return rt_frames_add(frames, RT__MESSAGE_TYPE__MESSAGE_END, &end.base);
}

static struct rt_error *take_part(void *context, struct rt_drainer *drainer)
{
	struct part *part = context;
	part->flight = drainer->process.flight;
	RT_TRY(rt_flight_dump(drainer, part->taking, &part->dumped));
	if (part->taking != RT_TAKE_COPY)
		return NULL;
	RT_TRY(rt_segment_writer_copy_head(drainer->process.writer, &part->process_id,
					   &part->head));
	return add_end(&part->tail);
}

static struct rt_error *send_file(int fd, struct part *part)
{
	Rt__DumpAnswer file = RT__DUMP_ANSWER__INIT;
	file.process_id = part->process_id;
	file.file_bytes = part->head.bytes.count + rt_chunks_size(&part->dumped.chunks) +
			  part->tail.bytes.count;
	RT_TRY(rt_line_send(fd, RT_ANSWER(DUMP, dump, &file, true)));
	RT_TRY(rt_line_write(fd, part->head.bytes.items, part->head.bytes.count));
	RT_VECTOR_EACH (at, &part->dumped.chunks) {
		RT_CLEANUP(rt_chunk_release_at) struct rt_chunk *chunk = RT_TAKE(*at);
		RT_TRY(rt_line_write(fd, chunk->frames, chunk->size));
	}
	return rt_line_write(fd, part->tail.bytes.items, part->tail.bytes.count);
}

static struct rt_error *send_recording_file(const struct rt_interview *interview)
{
	RT_CLEANUP(free_part) struct part part = {0};
	RT_TRY(rt_frames_append(&part.head, interview->recording->heading));
	RT_TRY(add_end(&part.tail));
	return send_file(interview->fd, &part);
}

static struct rt_error *deliver(int fd, struct part *part, Rt__DumpAnswer *sum)
{
	sum->processes++;
	sum->events += part->dumped.events;
	/* The shortest, if any was shortened; else the longest. */
	if (part->dumped.is_shortened)
		sum->kept_ns =
			MIN(sum->is_shortened ? sum->kept_ns : UINT64_MAX, part->dumped.kept_ns);
	else if (!sum->is_shortened)
		sum->kept_ns = MAX(sum->kept_ns, part->dumped.kept_ns);
	sum->is_shortened |= part->dumped.is_shortened;
	if (part->taking == RT_TAKE_COPY)
		return send_file(fd, part);
	int failure = rt_saver_wait(&part->flight->saver);
	if (!failure)
		return NULL;
	/* With no code, which would stand for the state of the line. */
	return rt_error_new("cannot write the recording's trace: %s; save it elsewhere with -o",
			    strerror(failure));
}

struct rt_error *rt_answer_dump(const struct rt_interview *interview)
{
	struct rt_recording_state *recording = interview->recording;
	struct rt_flight_plan *plan = rt_chooser_flight(recording->chooser);
	if (!plan)
		return rt_error_new("it is not a flight recording, and keeps nothing back; begin "
				    "one as in 'ringtrace record --flight 5s -- ./app'");
	RT_LOCK(&plan->dump_lock);
	RT_CLEANUP(rt_traced_processes_release) rt_traced_processes held = {0};
	RT_TRY(rt_traced_processes_hold(recording, &held));
	enum rt_taking taking = interview->inquiry->dump->is_copy ? RT_TAKE_COPY : RT_TAKE_UNSAVED;
	RT_CLEANUP(free_parts) part_list parts = {0};
	RT_VECTOR_EACH (process, &held) {
		RT_TRY(RT_VECTOR_PUSH(&parts, (struct part){.taking = taking}));
		RT_TRY(rt_traced_process_visit(*process, take_part, &parts.items[parts.count - 1]));
	}

	Rt__DumpAnswer sum = RT__DUMP_ANSWER__INIT;
	sum.path = rt_text_field(recording->path ?: "");
	RT_VECTOR_EACH (part, &parts) {
		if (part->flight)
			RT_TRY(deliver(interview->fd, part, &sum));
	}
	if (!sum.processes)
		return rt_error_new("none of its running processes has had calls to record");
	if (taking == RT_TAKE_COPY)
		RT_TRY(send_recording_file(interview));
	return rt_line_send(interview->fd, RT_ANSWER(DUMP, dump, &sum, false));
}
