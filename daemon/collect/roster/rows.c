#include "collect/roster/rows.h"

#include "base/cleanup.h"
#include "trace/format.h"

enum {
	BATCH_BYTES = 32 << 10
};

typedef RT_VECTOR(struct rt_frames) batch_list;

struct rt_rows {
	struct rt_recording_state *recording;
	pthread_t thread;
	bool has_thread;
	_Atomic bool finished;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	batch_list waiting;
	bool ending;

	/* The thread's own. */
	struct rt_segment_sink sink;
	Rt__Process nobody;
	struct rt_segment_writer *writer;
	struct rt_written_totals totals;
};

/* Waits for a full batch, or for a second after the first row. False if these are the last. */
static bool take_batches(struct rt_rows *rows, batch_list *out)
{
	RT_LOCK(&rows->lock);
	while (!rows->waiting.count && !rows->ending)
		pthread_cond_wait(&rows->changed, &rows->lock);
	struct timespec deadline;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec++;
	for (int late = 0; !late && rows->waiting.count == 1 && !rows->ending;)
		late = pthread_cond_clockwait(&rows->changed, &rows->lock, CLOCK_MONOTONIC,
					      &deadline);
	*out = rows->waiting;
	rows->waiting = (batch_list){0};
	return !rows->ending;
}

static struct rt_error *write_batch(struct rt_rows *rows, const struct rt_frames *batch)
{
	if (!rows->writer)
		RT_TRY(rt_segment_writer_open(&rows->sink, &rows->nobody,
					      &rows->recording->first_clock[0], &rows->writer));
	return rt_segment_writer_rows(rows->writer, batch);
}

static void report(const struct rt_rows *rows, struct rt_error *err)
{
	if (err)
		rows->recording->notice(rows->recording->collector,
					rt_error_wrap(err, "some processes are not listed"));
}

static void *run(void *argument)
{
	struct rt_rows *rows = argument;
	for (bool goes_on = true; goes_on;) {
		RT_CLEANUP(rt_vector_free) batch_list batches = {0};
		goes_on = take_batches(rows, &batches);
		RT_VECTOR_EACH (batch, &batches) {
			report(rows, write_batch(rows, batch));
			rt_vector_free(&batch->bytes);
		}
	}
	if (rows->writer) {
		report(rows, rt_segment_writer_end(rows->writer, RT__END_CAUSE__END_EXITED, 0,
						   &rows->totals));
		rt_segment_writer_free(rows->writer);
	}
	rows->finished = true;
	rows->recording->wake(rows->recording->collector);
	return NULL;
}

struct rt_error *rt_rows_open(struct rt_recording_state *recording, struct rt_rows **out)
{
	struct rt_rows *rows = malloc(sizeof(*rows));
	if (!rows)
		return rt_error_no_memory();
	*rows = (struct rt_rows){
		.recording = recording,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.sink = recording->sink,
		.nobody = RT__PROCESS__INIT,
	};
	rows->sink.progress = NULL;
	rows->nobody.segment = RT_FIRST_ROWS_SEGMENT;
	*out = rows;
	return NULL;
}

struct rt_error *rt_rows_add(struct rt_rows *rows, const Rt__Row *row)
{
	RT_LOCK(&rows->lock);
	/* Not before: a first thread changes the signals that a launched command would inherit. */
	int code = rows->has_thread ? 0 : pthread_create(&rows->thread, NULL, run, rows);
	if (code)
		return rt_error_system(code, "cannot start a thread");
	rows->has_thread = true;
	batch_list *waiting = &rows->waiting;
	if (!waiting->count || waiting->items[waiting->count - 1].bytes.count >= BATCH_BYTES) {
		RT_TRY(RT_VECTOR_PUSH(waiting, (struct rt_frames){0}));
		pthread_cond_signal(&rows->changed);
	}
	struct rt_frames *batch = &waiting->items[waiting->count - 1];
	RT_TRY(rt_frames_add(batch, RT__MESSAGE_TYPE__MESSAGE_ROW, &row->base));
	batch->events++;
	return NULL;
}

bool rt_rows_finish(struct rt_rows *rows)
{
	RT_LOCK(&rows->lock);
	rows->ending = true;
	pthread_cond_signal(&rows->changed);
	return rows->finished || !rows->has_thread;
}

struct rt_written_totals rt_rows_close(struct rt_rows *rows)
{
	rt_rows_finish(rows);
	if (rows->has_thread)
		pthread_join(rows->thread, NULL);
	struct rt_written_totals totals = rows->totals;
	free(rows);
	return totals;
}
