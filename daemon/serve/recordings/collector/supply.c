#include "serve/recordings/collector/supply.h"

#include <errno.h>
#include <sys/param.h>

#include "base/cleanup.h"

/* Most processes of a build write a few kilobytes, and hundreds run at once. */
enum {
	FIRST_GRANTS_IN_A_SEGMENT = 64,
	LEAST_FIRST_BYTES = 4 << 10,
	MOST_FIRST_BYTES = 64 << 10
};

static Rt__Ask grant_ask(uint64_t least_bytes, uint64_t bytes)
{
	Rt__Ask ask = RT__ASK__INIT;
	ask.kind = RT__ASK__KIND__GRANT;
	ask.least_bytes = least_bytes;
	ask.bytes = bytes;
	return ask;
}

void rt_supply_open(struct rt_supply *supply, struct rt_link *link, const Rt__Start *start)
{
	*supply = (struct rt_supply){
		.link = link, .start = start, .lock = PTHREAD_MUTEX_INITIALIZER, .spare.fd = -1};
	const Rt__Ask ask = grant_ask(start->segment_bytes, start->segment_bytes);
	rt_error_free(rt_link_post(link, &ask));
}

/* Without memory to say so, the grant is settled when the recording ends. */
static void settle_grant(struct rt_supply *supply, uint64_t grant, bool is_obsolete)
{
	Rt__Ask ask = RT__ASK__INIT;
	ask.kind = RT__ASK__KIND__SETTLE;
	ask.grant = grant;
	ask.is_obsolete = is_obsolete;
	rt_error_free(rt_link_post(supply->link, &ask));
}

/* Gives the smaller of the two. */
static struct rt_link_answer keep_larger(struct rt_supply *supply, struct rt_link_answer granted)
{
	RT_LOCK(&supply->lock);
	struct rt_link_answer kept = supply->spare;
	if (granted.fd < 0 || (kept.fd >= 0 && kept.bytes >= granted.bytes))
		return granted;
	supply->spare = granted;
	return kept;
}

void rt_supply_keep(struct rt_supply *supply, struct rt_link_answer granted)
{
	struct rt_link_answer surplus = keep_larger(supply, granted);
	if (surplus.fd < 0)
		return;
	close(surplus.fd);
	settle_grant(supply, surplus.grant, false);
}

struct claim {
	struct rt_supply *supply;
	const struct rt_segment_file *file;
	struct rt_link_answer taken;
};

/* A process that has filled no segment yet can wait in its ring, and so can the rows. */
static bool take_spare(void *context)
{
	struct claim *claim = context;
	struct rt_supply *supply = claim->supply;
	RT_LOCK(&supply->lock);
	if (!claim->file->process_id || !claim->file->segment || supply->spare.fd < 0 ||
	    supply->spare.bytes < claim->file->least_bytes)
		return false;
	claim->taken = supply->spare;
	supply->spare.fd = -1;
	return true;
}

static int create(void *context, struct rt_segment_file *file)
{
	struct rt_supply *supply = context;
	const Rt__Start *start = supply->start;
	if (file->least_bytes > start->largest_grant)
		return -EFBIG;
	struct claim claim = {supply, file, {.fd = -1}};
	Rt__Ask ask = grant_ask(file->least_bytes, MIN(file->bytes, start->largest_grant));
	ask.grant = file->previous_grant;
	struct rt_link_answer granted = rt_link_call(supply->link, &ask, take_spare, &claim);
	if (claim.taken.fd >= 0) {
		granted = claim.taken;
		ask = grant_ask(start->segment_bytes, start->segment_bytes);
		rt_error_free(rt_link_post(supply->link, &ask));
	}
	if (granted.fd < 0)
		return granted.fd;

	file->bytes = granted.bytes;
	file->grant = granted.grant;
	Rt__Ask name = RT__ASK__INIT;
	name.kind = RT__ASK__KIND__NAME;
	name.grant = granted.grant;
	name.process_id = file->process_id;
	name.segment = file->segment;
	struct rt_error *err = rt_link_post(supply->link, &name);
	if (err)
		close(granted.fd);
	rt_error_free(err);
	return err ? -ENOMEM : granted.fd;
}

static void settle(void *context, const struct rt_segment_file *file)
{
	settle_grant(context, file->grant, file->is_obsolete);
}

struct rt_segment_sink rt_supply_sink(struct rt_supply *supply)
{
	uint64_t first_bytes = supply->start->segment_bytes / FIRST_GRANTS_IN_A_SEGMENT;
	return (struct rt_segment_sink){
		.create = create,
		.settle = settle,
		.context = supply,
		.segment_bytes = supply->start->segment_bytes,
		.first_bytes = MIN(MAX(first_bytes, LEAST_FIRST_BYTES), MOST_FIRST_BYTES),
		.segment_ns = supply->start->segment_ns,
		.progress = &supply->progress,
	};
}

static int open_debug_file(void *context, const char *path)
{
	const struct rt_supply *supply = context;
	if (strncmp(path, RT_DEBUG_ROOT "/", strlen(RT_DEBUG_ROOT "/")) != 0)
		return -EACCES;
	Rt__Ask ask = RT__ASK__INIT;
	ask.kind = RT__ASK__KIND__DEBUG_FILE;
	ask.path = (char *)path;
	return rt_link_call(supply->link, &ask, NULL, NULL).fd;
}

struct rt_debug_opener rt_supply_debug_opener(struct rt_supply *supply)
{
	return (struct rt_debug_opener){open_debug_file, supply};
}
