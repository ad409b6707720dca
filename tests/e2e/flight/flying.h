/* Records tests/programs/flight.c, gives it orders, and asks about the windows. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "e2e/harness/tree.h"
#include "e2e/service/daemon.h"

struct rt_flying {
	const char *trace;
	/* `ringtrace record`, or the program itself. */
	struct rt_test_process *process;
	/* The program's, as a number and as text. */
	pid_t pid;
	const char *name;
	/* By the program's own count, after its last order. */
	int64_t events;
};

/* `command` runs the program. Both return once it takes orders. */
struct rt_flying rt_fly_by(const char *trace, const char *const *command);
struct rt_flying rt_fly(const char *const *options);

/* One order on each line. Waits until all have been carried out. */
void rt_give_orders(struct rt_flying *flying, const char *orders);

/* Has it exit, which must succeed. Gives what ringtrace said. */
const char *rt_land(struct rt_flying *flying);

/* Sends SIGKILL, and waits for its `process`. */
void rt_shoot_down(struct rt_flying *flying);

/* The member "flight" of `info`. */
json_object *rt_flight_of(const char *trace);

/* A line for each window, with its reasons: "dump crash", or "trigger:handle". */
const char *rt_window_reasons(const char *trace);

/* The one reason of the trace's one window. */
json_object *rt_only_reason(const char *trace);

/* Nothing is lost or cut, and the stored and the expired events add up to `emitted`. */
void rt_expect_accounted(const char *trace, int64_t emitted);
