/*
 * Sums one process's blocks: under --summary in place of storing them, and in any mode while the
 * recording is watched. Blocks and gaps may come from several threads at once; the other calls are
 * for while none does.
 */
#pragma once

#include "collect/functions/site_table.h"
#include "trace/write/summary_file.h"

struct rt_summing;

enum {
	/* Threads after this many share one row. */
	RT_SUMMARY_THREADS = 1000
};

struct rt_summed_thread {
	Rt__ThreadSums sums;
	struct rt_written_thread thread;
};

/* Zeroed, it can be destroyed. */
struct rt_summarizer {
	struct rt_recording_state *recording;
	struct rt_site_table *sites;
	struct rt_summary_file file;

	/* Guards the rest. */
	pthread_mutex_t lock;
	/* NULL until a block comes. */
	struct rt_summing *summing;
	/* By id less one. */
	RT_VECTOR(struct rt_summed_thread) threads;
	/* One for each cause. */
	Rt__Gap gaps[RT__GAP_CAUSE__GAP_CORRUPT_RING + 1];
	/* Lost ones too. */
	uint64_t events;
	/* Since the last turn of `summing`. */
	uint64_t recent_lost_events;
	bool has_recent, has_unwritten;
	uint64_t next_write_ns;
	/* Packed from this many bytes. */
	ProtobufCBinaryData definitions;
	size_t definition_bytes;
};

/* `sites` has the process's writer, which keeps its definitions. It borrows both arguments. */
void rt_summarizer_init(struct rt_summarizer *summarizer, const Rt__Process *process,
			struct rt_site_table *sites);
void rt_summarizer_destroy(struct rt_summarizer *summarizer);

/* Whether it takes the place of the writer, and the columns are to be plain. */
static inline bool rt_summarizer_is_kept(const struct rt_summarizer *summarizer)
{
	return summarizer->file.process->is_summary;
}

/* These two do nothing if nobody needs the sums. */
RT_MUST_CHECK struct rt_error *rt_summarizer_block(struct rt_summarizer *summarizer,
						   const struct rt_written_thread *thread,
						   const Rt__Events *events,
						   const Rt__Columns *columns);
void rt_summarizer_gap(struct rt_summarizer *summarizer, const Rt__Gap *gap);

/* Takes the thread's new name. */
void rt_summarizer_rename(struct rt_summarizer *summarizer, const struct rt_written_thread *thread);

/* Gives whoever watches the recording what has been added since the last time. */
RT_MUST_CHECK struct rt_error *rt_summarizer_publish(struct rt_summarizer *summarizer);

/* Publishes, and stores the summary if one is due. */
RT_MUST_CHECK struct rt_error *rt_summarizer_write(struct rt_summarizer *summarizer);

/* Publishes, stores the last summary, and adds to `totals` what that holds. */
RT_MUST_CHECK struct rt_error *rt_summarizer_end(struct rt_summarizer *summarizer,
						 Rt__EndCause cause, uint64_t ticks,
						 struct rt_written_totals *totals);
