#include "serve/store/expiry.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/units.h"
#include "proto/clock.h"
#include "serve/log.h"
#include "serve/store/deletion.h"
#include "serve/store/tally.h"

/* Each is read, to count its events. After a limit is lowered, the loop must not wait for all. */
enum {
	MOST_SEGMENTS_AT_ONCE = 64
};

static uint64_t bytes_of(struct rt_space space, uint64_t total)
{
	uint64_t share = total / 100 * space.percent;
	return space.percent && (!space.bytes || share < space.bytes) ? share : space.bytes;
}

struct rt_error *rt_measure_room(const struct rt_store *store, struct rt_disk_room *out)
{
	struct statvfs disk;
	if (fstatvfs(store->directory, &disk) < 0)
		return rt_error_system(errno, "cannot measure the disk of %s",
				       store->config->store);
	uint64_t total = (uint64_t)disk.f_blocks * disk.f_frsize;
	*out = (struct rt_disk_room){
		.quota = bytes_of(store->config->quota, total),
		.floor = bytes_of(store->config->keep_free, total),
		.free = (uint64_t)disk.f_bavail * disk.f_frsize,
	};
	return NULL;
}

/* When the first part of the trace that may be deleted was written, or UINT64_MAX. */
static uint64_t oldest_part(const struct rt_stored_trace *trace)
{
	if (trace->record.ended_ns)
		return trace->record.ended_ns;
	return trace->files->gone < trace->files->segments.count
		       ? trace->files->segments.items[trace->files->gone].written_ns
		       : UINT64_MAX;
}

static void delete_first_segment(struct rt_store *store, struct rt_stored_trace *trace,
				 const char *why)
{
	struct rt_settled_segment segment = trace->files->segments.items[trace->files->gone++];
	if (trace->files->gone > trace->files->segments.count / 2) {
		RT_VECTOR_REMOVE(&trace->files->segments, 0, trace->files->gone);
		trace->files->gone = 0;
	}
	uint64_t charge = rt_disk_charge(segment.bytes);
	trace->record.bytes -= segment.bytes;
	trace->record.charged_bytes -= charge;
	trace->account->charged -= charge;
	trace->account->deletable -= charge;
	uint64_t events = rt_tally_expire(store, trace, &segment);
	rt_log(LOG_NOTICE, "deleted %s (%s events) from the trace %s of %s: %s", segment.name,
	       rt_format_count(events).text, trace->id, trace->account->name.text, why);
}

static struct rt_stored_trace *find_oldest(const struct rt_store *store,
					   const struct rt_account *account)
{
	struct rt_stored_trace *oldest = NULL;
	RT_VECTOR_EACH (trace, &store->traces) {
		if ((*trace)->account == account && (*trace)->record.ended_ns) {
			oldest = *trace;
			break;
		}
	}
	RT_VECTOR_EACH (trace, &store->running) {
		if ((*trace)->account == account &&
		    oldest_part(*trace) < (oldest ? oldest_part(oldest) : UINT64_MAX))
			oldest = *trace;
	}
	return oldest;
}

static uint64_t excess(uint64_t wanted, uint64_t available)
{
	return wanted > available ? wanted - available : 0;
}

struct rt_shortage rt_shortage_for(const struct rt_store *store, const struct rt_account *account,
				   struct rt_disk_room room, uint64_t bytes)
{
	return (struct rt_shortage){
		.over_quota = excess(account->charged + bytes, room.quota),
		.under_floor = excess(room.floor + store->granted_bytes + bytes,
				      room.free + rt_deletion_bytes(store)),
	};
}

struct rt_error *rt_make_room(struct rt_store *store, struct rt_account *account, uint64_t bytes)
{
	struct rt_disk_room room;
	RT_TRY(rt_measure_room(store, &room));
	const struct rt_shortage shortage = rt_shortage_for(store, account, room, bytes);
	const uint64_t over_quota = shortage.over_quota, under_floor = shortage.under_floor;
	if (over_quota > account->deletable)
		return rt_error_coded(
			EDQUOT,
			"the running recordings of %s fill the quota of %s; end some, "
			"or have 'quota' raised or 'segment_size' lowered",
			account->name.text, rt_format_size(room.quota).text);
	if (under_floor > account->deletable)
		return rt_error_coded(ENOSPC,
				      "the store's disk has %s free, and %s must stay free; make "
				      "room, or have 'keep_free' lowered",
				      rt_format_size(room.free).text,
				      rt_format_size(room.floor).text);

	const char *why = over_quota >= under_floor ? "over the quota" : "the disk is nearly full";
	uint64_t goal = account->charged - MAX(over_quota, under_floor);
	uint64_t breaking_even = excess(account->charged, bytes);
	struct rt_stored_trace *oldest;
	for (unsigned segments = 0;
	     account->charged > goal && (oldest = find_oldest(store, account));) {
		if (oldest->record.ended_ns)
			rt_store_delete(store, oldest, why);
		else if (segments++ < MOST_SEGMENTS_AT_ONCE || account->charged > breaking_even)
			delete_first_segment(store, oldest, why);
		else
			break;
	}
	return NULL;
}

static void on_expiry(void *context)
{
	rt_store_expire(context);
}

void rt_expire_in_time(struct rt_store *store, uint64_t written_ns)
{
	uint64_t due_ns;
	if (!store->config->max_age_ns ||
	    __builtin_add_overflow(written_ns, store->config->max_age_ns, &due_ns) ||
	    (store->expiry_ns && store->expiry_ns <= due_ns))
		return;
	store->expiry_ns = due_ns;
	store->expiry.due = on_expiry;
	store->expiry.context = store;
	rt_loop_after(store->loop, &store->expiry, excess(due_ns, rt_clock_ns(CLOCK_REALTIME)));
}

void rt_store_expire(struct rt_store *store)
{
	static const char why[] = "past the age limit";
	rt_loop_cancel(store->loop, &store->expiry);
	store->expiry_ns = 0;
	if (!store->config->max_age_ns)
		return;
	uint64_t limit = excess(rt_clock_ns(CLOCK_REALTIME), store->config->max_age_ns);
	uint64_t oldest_kept = UINT64_MAX;
	unsigned segments = 0;
	for (size_t i = store->traces.count; i-- > 0;) {
		struct rt_stored_trace *trace = store->traces.items[i];
		while (!trace->record.ended_ns && oldest_part(trace) <= limit &&
		       segments++ < MOST_SEGMENTS_AT_ONCE)
			delete_first_segment(store, trace, why);
		if (trace->record.ended_ns && oldest_part(trace) <= limit)
			rt_store_delete(store, trace, why);
		else
			oldest_kept = MIN(oldest_kept, oldest_part(trace));
	}
	rt_expire_in_time(store, oldest_kept);
}
