#include "collect/waits/switches.h"

#include <sys/epoll.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/order.h"
#include "proto/clock.h"
#include "trace/write/clock_pair.h"

enum {
	ANCHOR_NS = 100000000,
	/* A process that has calls to record is claimed well within this. */
	UNCLAIMED_NS = 2000000000,
	/* A service's processes may each send a set. */
	MOST_SERVICE_BYTES = 16 << 20,
};

void rt_switches_open(struct rt_switches *switches, const Rt__Clock *first_clock)
{
	*switches = (struct rt_switches){.poll_fd = epoll_create1(EPOLL_CLOEXEC),
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .denial = RT_SWITCHES_NOT_SENT,
					 .first_clock = first_clock};
}

void rt_switches_close(struct rt_switches *switches)
{
	RT_VECTOR_EACH (buffer, &switches->buffers)
		rt_switch_buffer_close(buffer);
	rt_vector_free(&switches->buffers);
	rt_vector_free(&switches->records);
	rt_states_free(&switches->states);
	rt_close_fd(&switches->poll_fd);
}

/* The two clocks drift apart as the kernel's is steered, so the line is a recent one. */
struct line {
	Rt__Clock now;
	double ticks_per_ns;
};

static struct line draw_line(struct rt_switches *switches)
{
	Rt__Clock now = rt_clock_pair(switches->cycle_counter), *anchors = switches->anchors;
	if (now.monotonic_ns - anchors[1].monotonic_ns >= ANCHOR_NS) {
		anchors[0] = anchors[1];
		anchors[1] = now;
	}
	return (struct line){now,
			     (double)(now.ticks - anchors[0].ticks) /
				     (double)MAX(now.monotonic_ns - anchors[0].monotonic_ns, 1)};
}

static uint64_t ticks_at(const struct line *line, uint64_t ns)
{
	double ago = (double)(line->now.monotonic_ns - ns) * line->ticks_per_ns;
	return ago < (double)line->now.ticks ? line->now.ticks - (uint64_t)ago : 0;
}

static int compare_records(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_switch *a = left, *b = right;
	return RT_COMPARE(a->stamp.monotonic_ns, b->stamp.monotonic_ns)
		       ?: RT_COMPARE(a->kind == RT_SWITCH_OVERFLOW, b->kind == RT_SWITCH_OVERFLOW)
		       ?: RT_COMPARE(b->kind, a->kind);
}

static void be_blind_until_now(struct rt_switches *switches)
{
	const Rt__Clock now = rt_clock_pair(switches->cycle_counter);
	switches->blind_until_ns = now.monotonic_ns;
	switches->states.whole_from_ticks = now.ticks;
}

/*
 * A thread's record is in its buffer before its next is stamped. So those from before the present
 * lack none that came before them, whichever CPU that was on.
 */
static struct rt_error *apply_records(struct rt_switches *switches, const struct line *line)
{
	switches->records.count = 0;
	RT_VECTOR_EACH (buffer, &switches->buffers) {
		if (buffer->page)
			RT_TRY(rt_switch_buffer_read(buffer, line->now.monotonic_ns,
						     &switches->records, &switches->lost));
	}
	RT_VECTOR_SORT(&switches->records, compare_records, NULL);
	RT_VECTOR_EACH (record, &switches->records) {
		uint64_t ticks = ticks_at(line, record->stamp.monotonic_ns);
		if (record->kind == RT_SWITCH_OVERFLOW) {
			be_blind_until_now(switches);
			RT_TRY(rt_states_forget(&switches->states, ticks));
		} else if (record->stamp.monotonic_ns < switches->opened_ns) {
			continue;
		} else if (record->stamp.monotonic_ns >= switches->blind_until_ns) {
			RT_TRY(rt_states_apply(&switches->states, record, ticks));
		} else {
			switches->lost++;
		}
	}
	return NULL;
}

/* For want of memory, all that was still to be taken becomes unknown. */
static struct line read_buffers(struct rt_switches *switches)
{
	const struct line line = draw_line(switches);
	struct rt_error *err = apply_records(switches, &line);
	if (err) {
		switches->lost += switches->records.count ?: 1;
		be_blind_until_now(switches);
		rt_states_clear(&switches->states);
	}
	rt_error_free(err);
	return line;
}

static void drop_closed_buffers(struct rt_switches *switches)
{
	size_t kept = 0;
	RT_VECTOR_EACH (buffer, &switches->buffers) {
		if (buffer->fd >= 0)
			switches->buffers.items[kept++] = *buffer;
	}
	switches->buffers.count = kept;
}

static void close_buffer(const struct rt_switches *switches, struct rt_switch_buffer *buffer)
{
	/* Its sender may hold it still, which would keep it in the set. */
	epoll_ctl(switches->poll_fd, EPOLL_CTL_DEL, buffer->fd, NULL);
	rt_switch_buffer_close(buffer);
}

/* Maps the last `count` buffers. Gives an errno value, or 0. */
static int map_set(struct rt_switches *switches, size_t count, const struct rt_greeting *last)
{
	const size_t online = last->geometry.threads ?: count;
	/* By edge, as an event whose threads have ended is ready for ever. */
	struct epoll_event watch = {EPOLLIN | EPOLLET, {.u64 = last->ticket}};
	const size_t first = switches->buffers.count - count;
	const size_t most_bytes = last->ticket ? RT_MOST_TAPPED_BYTES : MOST_SERVICE_BYTES;
	size_t mapped = 0;
	for (size_t i = 0; i < switches->buffers.count; i++) {
		struct rt_switch_buffer *buffer = &switches->buffers.items[i];
		bool is_new = i >= first;
		int code = is_new ? rt_switch_buffer_map(buffer, i - first, online) : 0;
		mapped += buffer->data_bytes;
		if (code || mapped > most_bytes)
			return code ?: RT_SWITCHES_NO_MEMORY;
		if (is_new && epoll_ctl(switches->poll_fd, EPOLL_CTL_ADD, buffer->fd, &watch) < 0)
			return errno;
	}
	return count ? 0 : EMFILE;
}

static int compare_by_set(const void *left, const void *right, void *sender)
{
	const struct rt_switch_buffer *a = left, *b = right;
	return RT_COMPARE(!a->page && a->sender == *(pid_t *)sender,
			  !b->page && b->sender == *(pid_t *)sender)
		       ?: RT_COMPARE(a->serial, b->serial);
}

static int refusal_of(const struct rt_switches *switches, const struct rt_arrival *last,
		      size_t count)
{
	const struct rt_greeting *greeting = &last->greeting;
	bool cycle_counter = greeting->features & RT_FEATURE_CYCLE_COUNTER;
	if (greeting->error)
		return (int)greeting->error;
	if ((pid_t)greeting->pid != last->peer.pid)
		return RT_SWITCHES_OTHER_NAMESPACE;
	if (switches->has_set && cycle_counter != switches->cycle_counter)
		return RT_SWITCHES_SHIFTED_CLOCK;
	return count == greeting->geometry.blocks ? 0 : EMFILE;
}

static void begin_afresh(struct rt_switches *switches, uint64_t opened_ns)
{
	switches->opened_ns = opened_ns;
	rt_states_clear(&switches->states);
}

static void end_set(struct rt_switches *switches, const struct rt_arrival *last)
{
	RT_VECTOR_SORT(&switches->buffers, compare_by_set, &last->peer.pid);
	size_t count = 0;
	RT_VECTOR_EACH (buffer, &switches->buffers)
		count += !buffer->page && buffer->sender == last->peer.pid;
	switches->denial =
		refusal_of(switches, last, count) ?: map_set(switches, count, &last->greeting);
	if (switches->denial) {
		while (count--)
			close_buffer(switches, &switches->buffers.items[--switches->buffers.count]);
		return;
	}
	if (!switches->has_set) {
		switches->cycle_counter = last->greeting.features & RT_FEATURE_CYCLE_COUNTER;
		switches->anchors[0] = switches->anchors[1] =
			switches->first_clock[switches->cycle_counter];
	}
	switches->has_set = true;
	/* A service's events had nowhere to write until now. */
	if (!last->greeting.ticket)
		switches->states.whole_from_ticks = rt_ticks(switches->cycle_counter);
}

void rt_switches_admit(struct rt_switches *switches, struct rt_arrival *arrival)
{
	RT_LOCK(&switches->lock);
	const struct rt_greeting *greeting = &arrival->greeting;
	if (arrival->fd < 0) {
		if (greeting->geometry.blocks || greeting->error)
			end_set(switches, arrival);
		else
			begin_afresh(switches, greeting->start_ticks);
		return;
	}
	if (switches->buffers.count == RT_MAX_SWITCH_BUFFERS)
		return;
	struct rt_error *err = RT_VECTOR_PUSH(
		&switches->buffers, (struct rt_switch_buffer){.fd = arrival->fd,
							      .sender = arrival->peer.pid,
							      .serial = switches->arrivals++});
	if (!err)
		rt_take_fd(&arrival->fd);
	rt_error_free(err);
}

/* Not by the poll: the kernel tells only the first to ask, which is the loop that woke. */
static bool is_filling(const struct rt_switches *switches)
{
	RT_VECTOR_EACH (buffer, &switches->buffers) {
		if (rt_switch_buffer_is_filling(buffer))
			return true;
	}
	return false;
}

/* Of a set that came with a ticket. A service's ends only after all the threads that it had. */
static bool has_hung_up(const struct rt_switches *switches)
{
	bool found = false;
	for (struct epoll_event ready; epoll_wait(switches->poll_fd, &ready, 1, 0) == 1;)
		found |= ready.events & EPOLLHUP && ready.data.u64;
	return found;
}

void rt_switches_dispatch(struct rt_switches *switches, bool sweeps)
{
	bool has_lost_tap = has_hung_up(switches);
	RT_LOCK(&switches->lock);
	if (!switches->has_set || !(sweeps || has_lost_tap || is_filling(switches)))
		return;
	const struct line line = read_buffers(switches);
	/* The events of attached threads end with whoever opened them. */
	if (has_lost_tap) {
		be_blind_until_now(switches);
		rt_error_free(rt_states_forget(&switches->states, line.now.ticks));
	}
	if (!sweeps)
		return;
	uint64_t stale_ns = line.now.monotonic_ns - MIN(line.now.monotonic_ns, UNCLAIMED_NS);
	rt_error_free(rt_states_sweep(&switches->states, ticks_at(&line, stale_ns)));
	RT_VECTOR_EACH (buffer, &switches->buffers) {
		if (rt_switch_buffer_is_over(buffer))
			close_buffer(switches, buffer);
	}
	drop_closed_buffers(switches);
}

struct rt_error *rt_switch_claim_hold(struct rt_switch_claim *claim)
{
	RT_LOCK(&claim->switches->lock);
	RT_TRY(rt_states_claim(&claim->switches->states, claim->pid));
	claim->is_held = true;
	return NULL;
}

void rt_switch_claim_release(struct rt_switch_claim *claim)
{
	if (!claim->is_held)
		return;
	RT_LOCK(&claim->switches->lock);
	rt_states_release(&claim->switches->states, claim->pid);
	claim->is_held = false;
}

int rt_switch_claim_denial(const struct rt_switch_claim *claim)
{
	struct rt_switches *switches = claim->switches;
	RT_LOCK(&switches->lock);
	if (!switches->has_set)
		return switches->denial;
	return switches->cycle_counter == claim->cycle_counter ? 0 : RT_SWITCHES_SHIFTED_CLOCK;
}

size_t rt_switch_claim_count(const struct rt_switch_claim *claim)
{
	RT_LOCK(&claim->switches->lock);
	return rt_states_count(&claim->switches->states, claim->pid);
}

struct rt_error *rt_switch_claim_take(struct rt_switch_claim *claim, uint64_t ticks, bool is_all,
				      struct rt_span_column *out, uint64_t *lost)
{
	struct rt_switches *switches = claim->switches;
	RT_LOCK(&switches->lock);
	read_buffers(switches);
	*lost += switches->lost - claim->lost_seen;
	claim->lost_seen = switches->lost;
	return rt_states_take(&switches->states, claim->pid, ticks, is_all, out, lost);
}
