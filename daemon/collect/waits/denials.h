/* Why a recording has no context switches, and what to change. */
#pragma once

struct rt_denial_text {
	char text[200];
};

/* `denial` is as in proto/switches.h. For 0 the text is empty. */
struct rt_denial_text rt_explain_denial(int denial);
