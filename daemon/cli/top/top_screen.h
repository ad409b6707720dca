/* `top` on a terminal: the table, and the keys that sort it, filter it and show callers. */
#pragma once

#include "cli/top/top_table.h"

struct rt_top_screen;

/* Takes over the terminal of stdin and stdout. It borrows `subject`, and copies the filter. */
RT_MUST_CHECK struct rt_error *rt_top_screen_open(const char *subject, struct rt_top_order order,
						  struct rt_top_screen **out);

/* Leaves the terminal as it was. */
void rt_top_screen_close(struct rt_top_screen *screen);
RT_DEFINE_CLEANUP(struct rt_top_screen, rt_top_screen_close)

/* `notice` may be NULL. */
RT_MUST_CHECK struct rt_error *rt_top_screen_draw(struct rt_top_screen *screen,
						  struct rt_top_table *table, const char *notice);

/* Acts on one key that is waiting, if there is one. Draw after each. */
enum rt_top_key {
	RT_TOP_NO_KEY,
	RT_TOP_KEY_TAKEN,
	RT_TOP_QUIT,
};
enum rt_top_key rt_top_screen_take_key(struct rt_top_screen *screen);

/* After SIGWINCH. */
void rt_top_screen_resize(void);

bool rt_top_screen_is_paused(const struct rt_top_screen *screen);
