/* Keeps the JIT out of the way while the runtime is asked for what is not safe beside it. */
#pragma once

#include <stdbool.h>

/* For each compilation. The depth of the stack tells which are nested, so call them directly. */
void rt_gate_note_start(void);
void rt_gate_note_end(void);

/* As a method is about to be inlined. False if the runtime would not survive that. */
bool rt_gate_admits_inlining(void);

/* Any thread. The program is ending, and must not wait for the control thread's waits. */
void rt_gate_abandon(void);

/*
 * The rest is for the control thread. This returns once no compilation that inlines is under way,
 * and new ones then wait. One may need any lock that a callback takes, so hold none. False if
 * it was abandoned; it is shut all the same.
 */
bool rt_gate_shut(void);

/*
 * While it is shut: whether one that inlines may be under way all the same, where that matters. It
 * began before the agent came, or has been silent for long. That holds until the next request.
 */
bool rt_gate_has_lost_track(void);

/* While it is shut: methods have got new versions. */
void rt_gate_note_request(void);

/* While it is shut: compilations of every kind wait. */
void rt_gate_bar_all(void);

void rt_gate_open(void);
