/* What is deleted for the quota, the free-space floor and the age limit. */
#pragma once

#include "serve/store/state.h"

struct rt_disk_room {
	uint64_t quota, floor, free;
};

RT_MUST_CHECK struct rt_error *rt_measure_room(const struct rt_store *store,
					       struct rt_disk_room *out);

/* How much the account would have to delete for `bytes` more to fit. */
struct rt_shortage {
	uint64_t over_quota, under_floor;
};

struct rt_shortage rt_shortage_for(const struct rt_store *store, const struct rt_account *account,
				   struct rt_disk_room room, uint64_t bytes);

/*
 * Deletes the account's oldest data until `bytes` fit. If they never could, it deletes nothing. An
 * account that is far over a limit already gives up more than `bytes`, and the rest at later calls.
 */
RT_MUST_CHECK struct rt_error *rt_make_room(struct rt_store *store, struct rt_account *account,
					    uint64_t bytes);

/* Sees that the store wakes when what was written at `written_ns` reaches the age limit. */
void rt_expire_in_time(struct rt_store *store, uint64_t written_ns);
