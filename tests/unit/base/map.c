#include <criterion/criterion.h>

#include "base/map.h"

Test(map, taking_a_key_leaves_all_others_to_be_found)
{
	enum {
		KEYS = 1000
	};
	struct rt_map map = {0};
	for (uint64_t i = 1; i <= KEYS; i++)
		*rt_map_at(&map, rt_map_mix(i, 0)) = i;
	for (uint64_t i = 1; i <= KEYS; i += 2)
		cr_assert_eq(rt_map_take(&map, rt_map_mix(i, 0)), i);
	cr_assert_eq(map.count, KEYS / 2);
	for (uint64_t i = 1; i <= KEYS; i++)
		cr_assert_eq(rt_map_take(&map, rt_map_mix(i, 0)), i % 2 ? 0 : i);
	rt_map_free(&map);
}
